# Bandwidth against the working set, and against the bytes in flight from L2 and DRAM. By hand:
#     gnuplot -c plots/bandwidth.gp RESULT.csv OUT.svg

data = ARG1; picture = ARG2; unit = ARG3
folder = ARG0[1:strlen(ARG0) - strlen("bandwidth.gp")]
load folder."common.gp"

sets = "Working set"
is_pass(row) = is("series", "working-set")
place_of(row) = is_pass(row) ? sets : text("level")
bandwidth(row) = when(usable(row) && !is("series", "one-sm"), number("bandwidth_gb_s"))
x(row) = number(is_pass(row) ? "ws_bytes" : "in_flight_bytes")
# Each kind of line keeps its colour, whichever of them were measured.
kinds = ",read,write,copy,cg,cp-async-cg,bulk,"
names = ",read,write,copy,loads,cp.async,bulk copies,"
kind_of(row) = place(kinds, text(is_pass(row) ? "traffic" : "mode"))
name(r, k) = joined(run_name(r), item(names, k))
of(r, k) = of_run(r) && kind_of(row) == k
tint(r, k) = colour(run_count > 1 ? r : k)

panels = notes = found = empty
stats data using (panels = add_if(is_pass(row) && known(bandwidth(row)), panels, sets), 0) nooutput
stats data using (known(bandwidth(row)) ? (panels = add(panels, place_of(row)), \
    found = add(found, name(place(runs, run(row)), kind_of(row))), \
    notes = add_if(flagged(row), notes, noisy), 0) : 0) nooutput
if (count(panels) == 0) { print "no row has a bandwidth of all SMs"; exit status 5 }
legend = found.notes[2:*]
subject = "Bandwidth"
# The working sets get a row to themselves.
has_wide_row = holds(panels, sets) && !narrow
panel_count = count(panels) + (has_wide_row && count(panels) > 1)
panel_columns = 2
panel_height = 300
load canvas

y(p) = when(place_of(row) eq item(panels, p), bandwidth(row))
run_of(c) = int(word(item(curves, c), 1))
kind_in(c) = int(word(item(curves, c), 2))
do for [p = 1:count(panels)] {
    usual_columns = panel_columns
    if (item(panels, p) eq sets) { panel_columns = 1 }
    load panel
    panel_columns = usual_columns
    size_low = size_high = low = high = rated = NaN
    curves = empty
    has_gap = 0
    stats data using (has_gap = has_gap \
        || !usable(row) && is("series", "in-flight") && place_of(row) eq item(panels, p), \
        known(y(p)) ? (size_low = least(size_low, x(row)), \
        size_high = most(size_high, x(row)), low = least(low, y(p)), high = most(high, y(p)), \
        curves = add(curves, sprintf("%d %d", place(runs, run(row)), kind_of(row))), \
        rated = most(rated, number("rated_gb_s")), 0) : 0) nooutput
    load size_axis
    set label "Bandwidth (GB/s)" @y_label
    if (item(panels, p) eq sets) {
        set label "Passes of all SMs" @caption
        set label sets @x_label
        set logscale y
        set yrange [low / 1.3:high * 1.3]
        set ytics ()
        do for [e = 0:6] for [m in "1 2 5"] { set ytics add (figure(m * 10. ** e) m * 10. ** e) }
    } else {
        set label "Chains from ".shorten(item(panels, p), 20) @caption
        set label "Bytes in flight per SM" @x_label
        # The lines of one device would be wrong for another.
        if (run_count > 1 || item(panels, p) ne "DRAM" || rated < high) { rated = NaN }
        set yrange [0:most(high, rated) * 1.12]
        # A disturbed row might have been the peak.
        if (run_count == 1 && !has_gap) {
            set arrow from graph 0, first 0.95 * high to graph 1, first 0.95 * high nohead back \
                dashtype 3 linecolor rgb grey
            set label "95% of peak" at graph 0.02, first 0.95 * high offset 0, -0.6 font ",11" \
                textcolor rgb grey
        }
        if (known(rated)) {
            set arrow from graph 0, first rated to graph 1, first rated nohead back dashtype 2 \
                linecolor rgb grey
            set label "clock × bus" at graph 0.02, first rated offset 0, 0.6 font ",11" \
                textcolor rgb grey
        }
    }
    plot data using (x(row)):(y(p)):(interval(y(p), "ci95_pct")) with yerrorbars \
        pointtype 0 linecolor rgb grey, \
        for [c = 1:count(curves)] r = run_of(c), k = kind_in(c), data using (x(row)) \
            :(when(of(r, k), y(p))) with linespoints linewidth 1.4 dashtype dash((k - 1) % 3 + 1) \
            pointtype mark(k) pointsize dot * 0.4 linecolor rgb tint(r, k), \
        for [r = 1:run_count] for [k = 1:count(kinds)] keyentry with linespoints linewidth 1.4 \
            dashtype dash((k - 1) % 3 + 1) pointtype mark(k) pointsize dot * 0.4 \
            linecolor rgb tint(r, k) title listed(name(r, k)), \
        data using (x(row)):(only(flagged(row), y(p))) \
            with points pointtype 6 pointsize dot * 1.3 linecolor rgb grey title listed(noisy)
}
unset multiplot
