# Latency against the bandwidth that the other SMs draw, one panel per level. By hand:
#     gnuplot -c plots/load.gp RESULT.csv OUT.svg [cycles|ns]

data = ARG1; picture = ARG2; unit = ARG3
folder = ARG0[1:strlen(ARG0) - strlen("load.gp")]
load folder."common.gp"

# Where a run has several chains in one level, each size gets a panel.
chains = places = empty
stats data using (places = add(places, run(row).text("level")), \
    chains = add(chains, run(row).text("level").text("ws_bytes")), 0) nooutput
has_sizes = count(chains) > count(places)
level(row) = joined(text("level"), has_sizes ? size_text(number("ws_bytes")) : "")

levels = traffics = notes = empty
stats data using (levels = add_if(known(latency(row)), levels, level(row)), \
    traffics = add(traffics, text("traffic")), notes = add_if(is("knee", "1"), notes, "knee"), \
    notes = add_if(flagged(row), notes, noisy), 0) nooutput
if (count(levels) == 0) { print "no row has a latency in ".unit; exit status 5 }

bandwidth(row) = number("bandwidth_gb_s")
y(l) = when(level(row) eq item(levels, l), latency(row))
of(r, t) = of_run(r) && is("traffic", item(traffics, t))
name(r, t) = joined(run_name(r), item(traffics, t))
tint(r, t) = colour(run_count > 1 ? r : t)
do for [r = 1:run_count] for [t = 1:count(traffics)] { legend = add(legend, name(r, t)) }
legend = legend.notes[2:*]
subject = "Load latency against bandwidth"
panel_count = count(levels)
panel_columns = 2
panel_height = 400
load canvas

do for [l = 1:count(levels)] {
    load panel
    high = fastest = copy = NaN
    stats data using (high = most(high, y(l)), \
        fastest = most(fastest, when(known(y(l)), bandwidth(row))), \
        copy = most(copy, when(known(y(l)), number("copy_gb_s"))), 0) nooutput
    set label "Chain in ".shorten(item(levels, l), 30) @caption
    # The copy rate is that of DRAM, and of one device.
    if (run_count > 1 || item(levels, l)[1:4] ne "DRAM") { copy = NaN }
    if (known(copy)) {
        set arrow from copy, graph 0 to copy, graph 1 nohead back dashtype 2 linecolor rgb grey
        set label "device-to-device copy" at copy, graph 0.04 right offset -0.5, 0 font ",11" \
            textcolor rgb grey
    }
    set xrange [0:most(most(fastest, copy), 1) * 1.05]
    set xtics nice_step(most(most(fastest, copy), 1) * 50. / (panel_right - panel_left))
    set yrange [0:high * 1.08]
    set label "Bandwidth (GB/s)" @x_label
    set label latency_label @y_label
    plot data using (bandwidth(row)):(y(l)):(interval(y(l), "ci95_pct")) with yerrorbars \
        pointtype 0 linecolor rgb grey, \
        for [r = 1:run_count] for [t = 1:count(traffics)] data using (bandwidth(row)) \
            :(when(of(r, t), y(l))) \
            smooth unique with linespoints linewidth 1.6 dashtype dash(t) pointtype mark(t) \
            pointsize dot * 0.5 \
            linecolor rgb tint(r, t) title name(r, t), \
        data using (bandwidth(row)):(only(is("knee", "1"), y(l))) \
            with points pointtype 12 pointsize dot * 1.8 linewidth 1.4 linecolor rgb ink \
            title listed("knee"), \
        data using (bandwidth(row)):(only(flagged(row), y(l))) \
            with points pointtype 6 pointsize dot * 1.3 linecolor rgb grey title listed(noisy)
}
unset multiplot
