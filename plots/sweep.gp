# Latency against working-set size, one line per run and mode. By hand:
#     gnuplot -c plots/sweep.gp RESULT.csv OUT.svg [cycles|ns]
# The levels and the difference between two modes are drawn from columns that `l2chase plot` adds.

data = ARG1; picture = ARG2; unit = ARG3
folder = ARG0[1:strlen(ARG0) - strlen("sweep.gp")]
load folder."common.gp"

size(row) = number("ws_bytes")
line(row) = joined(run_count > 1 ? run(row) : "", text("mode"))
lines = modes = memories = copies = notes = named_runs = empty
size_low = size_high = low = high = gain = cost = later = all_rows = NaN
array line_key[256]
array line_run[256]
array line_mode[256]
note_line(s) = holds(lines, s) ? 0 : (lines = add(lines, s), modes = add(modes, text("mode")), \
    line_key[count(lines)] = s, line_run[count(lines)] = place(runs, run(row)), \
    line_mode[count(lines)] = place(modes, text("mode")))
stats data using (note_line(line(row)), memories = add(memories, text("memory")), \
    copies = add(copies, text("copy_bytes")), \
    size_low = least(size_low, size(row)), size_high = most(size_high, size(row)), \
    low = least(low, latency(row)), high = most(high, latency(row)), \
    gain = least(gain, number("plot_difference_pct")), \
    cost = most(cost, number("plot_difference_pct")), \
    later = is("plot_difference_pct", "") ? later : place(modes, text("mode")), \
    all_rows = number("plot_all_rows"), \
    notes = add_if(flagged(row), notes, noisy), \
    notes = add_if(!usable(row), notes, disturbed), \
    named_runs = add_if(!is("plot_level", ""), named_runs, run(row)), 0) nooutput
if (!known(low)) { print "no row has a latency in ".unit; exit status 5 }
# A low picture has no room for the panel of differences.
if (count(modes) != 2 || height_in * units_per_in < 390) { cost = NaN }

line_name(i) = count(modes) > 1 ? joined(run_name(line_run[i]), item(modes, line_mode[i])) \
    : run_name(line_run[i])
line_colour(i) = colour(run_count > 1 ? line_run[i] : line_mode[i])
line_mark(i) = mark(line_mode[i] + (line_run[i] - 1) / 7 * count(modes))
of_line(i) = line(row) eq line_key[i]
do for [i = 1:count(lines)] { legend = add_if(line_name(i) ne "", legend, line_name(i)) }
legend = legend.notes[2:*]

# With one run, the levels are named on the curve. With several, the lines would cross the names, so
# each run gets a strip below the chart.
strips = run_count > 1 ? count(named_runs) : 0
strips_height = strips > 0 ? 20 + 40 * strips : 0
difference_height = known(cost) ? 140 : 0
level_latency(row) = in_unit(number("plot_cycles"), number("plot_ns"))
# The levels are those of one mode. Past L1, ca and cg have the same; others need the line's colour.
has_own_levels = count(modes) > 1 && count(add(add(modes, "ca"), "cg")) > 2
level_colour(row) = has_own_levels ? colour(place(modes, text("mode"))) : ink
sole(list) = count(list) == 1 ? shorten(item(list, 1), 12) : ""
subject = joined("Latency against working-set size", joined(sole(memories) eq "device" ? "" \
    : sole(memories), sole(modes)))
if (sole(copies) ne "") { subject = joined(subject, size_text(real(sole(copies)))." copies") }
if (known(all_rows)) { subject = joined(subject, sprintf("thinned from %d rows", all_rows)) }
height = 430 + difference_height + strips_height
load canvas

gap_above = 14
gap_below = known(cost) ? 26 : 52
panel_height = 378 + gap_below
load panel
load size_axis
set label latency_label @y_label
if (!known(cost)) { set label "Working set" @x_label }
if (high / low > 40) {
    set logscale y
    set yrange [bottom = low / 1.5:high * 1.8]
    set ytics ()
    set for [i = -3:18] ytics add (word("1 2 5", (i + 3) % 3 + 1) * 10. ** floor(i / 3.))
} else {
    set yrange [bottom = 0:high * 1.12]
}
plot data using (size(row)):(latency(row)):(interval(latency(row), "ci95_pct")) \
        with yerrorbars pointtype 0 linecolor rgb grey, \
    for [i = 1:count(lines)] data using (size(row)):(of_line(i) ? latency(row) : NaN) \
        smooth unique \
        with linespoints linewidth 1.6 dashtype dash(line_mode[i]) pointtype line_mark(i) \
        pointsize dot * (size_low == size_high ? 2 : 1) * (line_mode[i] == 1 ? 0.5 : 0.28) \
        linecolor rgb line_colour(i) title line_name(i), \
    data using (size(row)):(only(flagged(row), latency(row))) \
        with points pointtype 6 pointsize dot * 1.3 linecolor rgb grey title listed(noisy), \
    data using (size(row)):(only(!usable(row), bottom)) \
        with points pointtype 2 pointsize dot linecolor rgb ink title listed(disturbed), \
    data using (size(row)):(only(strips == 0 && !is("plot_level", ""), most(level_latency(row), \
        latency(row)))) \
        :(text("plot_level")." ".figure(level_latency(row))):(level_colour(row)) with labels right \
        offset screen -across(7), 1 - down(15) \
        textcolor rgb variable

if (known(cost)) {
    gap_below = 52
    panel_height = difference_height + 26
    load panel
    load size_axis
    set label "Working set" @x_label
    pair = shorten(item(modes, later), 16)." over ".shorten(item(modes, 3 - later), 16)
    pair_fits = strlen(pair) <= 14 # along the panel's side
    set label (pair_fits ? pair : "Difference")." (%)" @y_label
    # Linear within 1% and logarithmic beyond, so that both 0.1% and 800% can be read.
    set yrange [asinh(least(gain, -2)) - 0.5:asinh(most(cost, 2)) + 0.5]
    set ytics ("0" 0)
    set for [p in "-100 -10 10 100 1000"] ytics add (p asinh(real(p)))
    if (cost < 10 && gain > -10) { set ytics add ("-1" asinh(-1), "1" asinh(1)) }
    set object rectangle from graph 0, first asinh(-1) to graph 1, first asinh(1) behind \
        fillcolor rgb 0xF0F0F0 fillstyle solid noborder
    set label (pair_fits ? "" : pair."; ")."shaded: within 1%" at graph 0.01, first asinh(-0.7) \
        textcolor rgb grey font ",11"
    plot for [r = 1:run_count] data using (size(row)) \
        :(when(of_run(r), asinh(number("plot_difference_pct")))) \
        smooth unique with linespoints pointtype 7 pointsize dot * 0.35 \
        linecolor rgb (run_count > 1 ? colour(r) : ink)
}

if (strips > 0) {
    gap_above = gap_below = 10
    panel_height = strips_height
    load panel
    load size_axis
    unset xtics
    unset ytics
    unset border
    unset grid
    do for [i = 1:strips] {
        name = longest(named_runs) <= 9 ? item(named_runs, i) : i == 1 ? "Levels" : ""
        set label name at screen across(gap_left - 6), first i right textcolor rgb ink
    }
    set yrange [strips + 0.5:0.5]
    strip(row) = when(!is("plot_level", ""), place(named_runs, run(row)))
    plot data using (number("plot_from_bytes")):(strip(row)) \
        :(size(row) - number("plot_from_bytes")):(0) \
            :(colour(place(runs, run(row)))) with vectors nohead linewidth 3 \
            linecolor rgb variable, \
        for [side = -1:1:2] data using (sqrt(number("plot_from_bytes") * size(row))) \
            :(strip(row) + side * 0.22) \
            :(narrow && is("plot_level", "L2-mixed") ? "" : side < 0 ? text("plot_level") \
            : figure(level_latency(row))) with labels font ",11" textcolor rgb ink
}
unset multiplot
