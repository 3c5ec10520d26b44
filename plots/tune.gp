# What each candidate of `tune` did to the step, against its set-aside. By hand:
#     gnuplot -c plots/tune.gp RESULT.csv OUT.svg

data = ARG1; picture = ARG2; unit = ARG3
folder = ARG0[1:strlen(ARG0) - strlen("tune.gp")]
load folder."common.gp"

panel_of(row) = joined(run_count > 1 ? run(row) : "", \
    "Process ".text("pid").": decision ".text("decision")." is ".text("verdict"))
is_pin(row) = is("strategy", "pin")
mib(name) = number(name) / 2.**20
panels = empty
stats data using (panels = add_if(count(panels) < 8 && is_pin(row), panels, panel_of(row)), 0) nooutput
if (count(panels) == 0) { print "no row is a candidate"; exit status 5 }

array names[5] = ["best buffers: start", "best buffers: spread", "other buffers", \
    "the Guide's recipe", "best: fresh rounds"]
do for [i = 1:|names|] { legend = add(legend, names[i]) }
subject = "Ways to pin a program's buffers"
panel_count = count(panels)
panel_height = 400
load canvas

here(row) = panel_of(row) eq item(panels, p)
y(condition) = only(here(row) && condition, number("step_change_pct"))
of_best(row) = is_pin(row) && is("buffers", best)
x(row) = mib("set_aside_bytes")
do for [p = 1:count(panels)] {
    load panel
    # The first candidate of a decision is its best.
    best = ""
    low = high = left = right = best_row = NaN
    stats data using (here(row) ? (best eq "" && is_pin(row) \
            ? (best = text("buffers"), best_row = column(0)) : 0, \
        low = least(low, number("step_change_pct")), high = most(high, number("step_change_pct")), \
        left = least(left, x(row)), right = most(right, x(row))) : 0, 0) nooutput
    # A spreadsheet saves the number of a lone buffer as 2.0.
    names_of_best = best eq "" || strstrt(best, "+") ? best : figure(real(best))
    set label fit(item(panels, p)." · best buffers: ".names_of_best, width - 100) @caption
    set label "Change in the time of a step (%)" @y_label
    set label "Set-aside (MiB)" @x_label
    # The axis is stretched near 0, and compressed towards the losses of a hundred percent.
    set nonlinear y via asinh(y / 8.) inverse 8 * sinh(y)
    set ytics (-50, -30, -20, -10, -5, -2, 0, 2, 5, 10, 20, 50, 100, 200, 500)
    set yrange [least(low * 1.25, -3):most(high * 1.25, 3)]
    set xrange [left - 1.5:right + 1.5]
    set arrow from graph 0, first 0 to graph 1, first 0 nohead linecolor rgb grey
    plot data using (x(row) - 0.3):(y(of_best(row) && is("layout", "start") && column(0) != best_row)) \
            with points pointtype 7 pointsize dot * 0.6 linecolor rgb colour(1) title names[1], \
        data using (x(row) + 0.3):(y(of_best(row) && is("layout", "spread") && column(0) != best_row)) \
            with points pointtype 9 pointsize dot * 0.7 linecolor rgb colour(3) title names[2], \
        data using (x(row) - 0.7):(y(is_pin(row) && !of_best(row))) \
            with points pointtype 2 pointsize dot * 0.5 linecolor rgb grey title names[3], \
        data using (x(row) + 0.7):(y(is("strategy", "recipe"))) \
            with points pointtype 13 pointsize dot * 1.1 linecolor rgb colour(2) title names[4], \
        data using (x(row)):(y(column(0) == best_row)):(either(number("step_ci95_pct"), 0)) \
            with yerrorbars pointtype 6 pointsize dot * 1.5 linewidth 1.6 linecolor rgb ink title names[5]
}
unset multiplot
