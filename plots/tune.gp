# What each candidate of `tune` did to the step, against its set-aside. By hand:
#     gnuplot -c plots/tune.gp RESULT.csv OUT.svg

data = ARG1; picture = ARG2; unit = ARG3
folder = ARG0[1:strlen(ARG0) - strlen("tune.gp")]
load folder."common.gp"

panel_of(row) = joined(run_count > 1 ? run(row) : "", \
    "Process ".text("pid").": decision ".text("decision")." is ".text("verdict"))
is_pin(row) = is("strategy", "pin")
is_candidate(row) = is_pin(row) || is("strategy", "stream")
streams(row) = text("streamed") ne ""
mib(name) = number(name) / 2.**20
panels = empty
has_streams = has_clearing = 0
stats data using (panels = add_if(count(panels) < 8, panels, panel_of(row)), \
    has_streams = has_streams || streams(row), \
    has_clearing = has_clearing || is("strategy", "clear"), 0) nooutput

array names[8] = ["best buffers: start", "best buffers: spread", "other pins", \
    "the Guide's recipe", "streams alone", "a pin and streams", "clearing alone", \
    "best: fresh rounds"]
do for [i = 1:|names|] {
    legend = add_if(i == 5 || i == 6 ? has_streams : i != 7 || has_clearing, legend, names[i])
}
subject = "Ways to pin and stream a program's buffers"
panel_count = count(panels)
panel_height = 400
load canvas

here(row) = panel_of(row) eq item(panels, p)
y(condition) = only(here(row) && condition, number("step_change_pct"))
only_pins(row) = is_pin(row) && !streams(row)
of_best(row) = only_pins(row) && is("buffers", best)
rank(row) = column(0) == best_row ? -1e30 : number("step_change_pct")
x(row) = either(mib("set_aside_bytes"), 0)
# Each kind of candidate has a lane of its own beside the set-aside.
lane(row) = x(row) + (!is_pin(row) ? (is("strategy", "clear") ? 0 : 0.9) : streams(row) ? 0 \
    : !of_best(row) ? -0.9 : is("layout", "start") ? -0.45 : 0.45)
do for [p = 1:count(panels)] {
    load panel
    # The first candidate of a decision is its best. If that pins nothing, the best buffers are
    # those of the fastest pin.
    best = ""
    low = high = left = right = best_row = best_pct = NaN
    stats data using (here(row) ? (best_row = !known(best_row) && is_candidate(row) ? column(0) : best_row, \
        is_pin(row) && (!known(best_pct) || rank(row) < best_pct) \
            ? (best = text("buffers"), best_pct = rank(row)) : 0, \
        low = least(low, number("step_change_pct")), high = most(high, number("step_change_pct")), \
        left = least(left, x(row)), right = most(right, x(row))) : 0, 0) nooutput
    # A spreadsheet saves the number of a lone buffer as 2.0.
    names_of_best = best eq "" || strstrt(best, "+") ? best : figure(real(best))
    set label fit(joined(item(panels, p), best eq "" ? "" : "best buffers: ".names_of_best), \
        width - (narrow ? 40 : 100)) @caption
    if (!known(best_row)) {
        set label "No pin or stream was tried" at graph 0.5, 0.85 center textcolor rgb ink
        set xtics (1e30)
    } else {
        set label "Set-aside (MiB)" @x_label
    }
    set label (narrow ? "Change of the step (%)" : "Change in the time of a step (%)") @y_label
    # The axis is stretched near 0, and compressed towards the losses of a hundred percent.
    set nonlinear y via asinh(y / 8.) inverse 8 * sinh(y)
    set ytics (-50, -30, -20, -10, -5, -2, 0, 2, 5, 10, 20, 50, 100, 200, 500)
    set yrange [least(low * 1.25, -3):most(high * 1.25, 3)]
    set xrange [left - 1.5:right + 1.5]
    set arrow from graph 0, first 0 to graph 1, first 0 nohead linecolor rgb grey
    plot data using (lane(row)):(y(of_best(row) && is("layout", "start"))) \
            with points pointtype 7 pointsize dot * 0.6 linecolor rgb colour(1) title names[1], \
        data using (lane(row)):(y(of_best(row) && is("layout", "spread"))) \
            with points pointtype 9 pointsize dot * 0.7 linecolor rgb colour(3) title names[2], \
        data using (lane(row)):(y(only_pins(row) && !of_best(row))) \
            with points pointtype 2 pointsize dot * 0.5 linecolor rgb grey title names[3], \
        data using (lane(row)):(y(is("strategy", "recipe"))) \
            with points pointtype 13 pointsize dot * 1.1 linecolor rgb colour(2) title names[4], \
        data using (lane(row)):(y(is("strategy", "stream"))) with points pointtype 5 \
            pointsize dot * 0.55 linecolor rgb colour(4) title listed(names[5]), \
        data using (lane(row)):(y(is_pin(row) && streams(row))) with points pointtype 11 \
            pointsize dot * 0.7 linecolor rgb colour(5) title listed(names[6]), \
        data using (lane(row)):(y(is("strategy", "clear"))) with points pointtype 4 \
            pointsize dot * 1.2 linewidth 1.6 linecolor rgb colour(6) title listed(names[7]), \
        data using (lane(row)):(y(column(0) == best_row)):(either(number("step_ci95_pct"), 0)) \
            with yerrorbars pointtype 6 pointsize dot * 1.5 linewidth 1.6 linecolor rgb ink title names[8]
}
unset multiplot
