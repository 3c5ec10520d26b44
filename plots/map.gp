# Latency from each SM, by the L2 partition that it is near. By hand:
#     gnuplot -c plots/map.gp RESULT.csv OUT.svg [cycles|ns]

data = ARG1; picture = ARG2; unit = ARG3
folder = ARG0[1:strlen(ARG0) - strlen("map.gp")]
load folder."common.gp"

side(row) = is("partition", "") ? "partition unknown" : "partition ".text("partition")
sides = notes = sizes = chains = empty
low = high = last_sm = NaN
stats data using (sides = add_if(usable(row), sides, side(row)), \
    last_sm = most(last_sm, number("sm")), \
    sizes = add(sizes, run(row).text("ws_bytes")), \
    low = least(low, latency(row)), high = most(high, latency(row)), \
    notes = add_if(flagged(row), notes, noisy), notes = add_if(!usable(row), notes, disturbed), \
    0) nooutput
if (!known(low)) { print "no row has a latency in ".unit; exit status 5 }

# Colour shows the partition, or the run and size where there are several. The shape always shows
# the partition.
has_sizes = count(sizes) > run_count
chain(row) = joined(run_count > 1 ? run(row) : "", has_sizes ? size_text(number("ws_bytes")) : "")
stats data using (chains = add(chains, chain(row)), 0) nooutput
chain_count = count(chains)
array chain_key[chain_count]
do for [r = 1:chain_count] { chain_key[r] = item(chains, r) }
style(s) = item(sides, s) eq "partition unknown" ? 7 : item(sides, s)[11:*] + 1
name(r, s) = joined(fit(chain_key[r], least(width - 160, 500)), item(sides, s))
of(r, s) = chain(row) eq chain_key[r] && side(row) eq item(sides, s)
do for [r = 1:chain_count] for [s = 1:count(sides)] {
    stats data using (legend = add_if(of(r, s), legend, name(r, s)), 0) nooutput
}
legend = legend.notes[2:*]
subject = "Load latency from each SM"
height = panel_height = 400
load canvas

gap_above = 14
load panel
margin = most(high - low, high * 0.02) * 0.1
set xrange [-1:last_sm + 1]
set xtics most(1, 2 ** ceil(log(last_sm * 73. / width + 0.1) / log(2)))
set yrange [low - margin:high + margin]
set label "SM" @x_label
set label latency_label @y_label
plot data using (number("sm")):(latency(row)):(interval(latency(row), "ci95_pct")) \
        with yerrorbars pointtype 0 linecolor rgb grey, \
    for [r = 1:chain_count] for [s = 1:count(sides)] data using (number("sm")) \
        :(only(of(r, s), latency(row))) \
        with points pointtype mark(style(s)) pointsize dot * 0.6 \
        linecolor rgb colour(chain_count > 1 ? r : style(s)) \
        title listed(name(r, s)), \
    data using (number("sm")):(only(flagged(row), latency(row))) \
        with points pointtype 6 pointsize dot * 1.3 linecolor rgb grey title listed(noisy), \
    data using (number("sm")):(only(!usable(row), low - margin)) \
        with points pointtype 2 pointsize dot linecolor rgb ink title listed(disturbed)
unset multiplot
