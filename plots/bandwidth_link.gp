# Bandwidth between a GPU and the host or a peer, against the size of a transfer. By hand:
#     gnuplot -c plots/bandwidth_link.gp RESULT.csv OUT.svg

data = ARG1; picture = ARG2; unit = ARG3
folder = ARG0[1:strlen(ARG0) - strlen("bandwidth_link.gp")]
load folder."common.gp"

kinds = ",to-gpu,from-gpu,both-ways,direct-read,"
names = ",to the GPU,from the GPU,both ways,direct reads,"
name(r, k) = joined(run_name(r), item(names, k))
kind_of(row) = place(kinds, text("traffic"))
y(row) = when(usable(row), number("bandwidth_gb_s"))
size_low = size_high = high = NaN
notes = found = curves = empty
stats data using (known(y(row)) ? (size_low = least(size_low, number("ws_bytes")), \
    size_high = most(size_high, number("ws_bytes")), high = most(high, y(row)), \
    found = add(found, name(place(runs, run(row)), kind_of(row))), \
    curves = add(curves, sprintf("%d %d", place(runs, run(row)), kind_of(row))), \
    notes = add_if(flagged(row), notes, noisy), 0) : 0) nooutput
if (!known(high)) { print "no row has a bandwidth"; exit status 5 }
legend = found.notes[2:*]
subject = "Bandwidth of the link"
height = panel_height = 340
load canvas
load panel
load size_axis
set label "Bandwidth (GB/s)" @y_label
set label "Size of a transfer" @x_label
set yrange [0:high * 1.08]
part(c, i) = int(word(item(curves, c), i))
plot for [c = 1:count(curves)] r = part(c, 1), k = part(c, 2), data using (number("ws_bytes")) \
        :(when(of_run(r) && kind_of(row) == k, y(row))) with linespoints \
        linewidth 1.4 dashtype dash(k) pointtype mark(k) pointsize dot * 0.5 \
        linecolor rgb colour(run_count > 1 ? r : k) title name(part(c, 1), part(c, 2)), \
    data using (number("ws_bytes")):(only(flagged(row), y(row))) \
        with points pointtype 6 pointsize dot * 1.3 linecolor rgb grey title listed(noisy)
unset multiplot
