# Ways to keep hot data in L2: against the pinned share for one size, against the size for several.
# By hand:
#     gnuplot -c plots/persist.gp RESULT.csv OUT.svg [cycles|ns]

data = ARG1; picture = ARG2; unit = ARG3
folder = ARG0[1:strlen(ARG0) - strlen("persist.gp")]
load folder."common.gp"

size(row) = number("ws_bytes")
is_window(row) = is("strategy", "window")
is_short(row) = is_window(row) && number("window_bytes") < longest_window
# Recordings that lack the time of a step show the hot data alone: a chase for cyclic reuse, and
# its kernel otherwise.
by_step(row) = known(number("step_us"))
by_kernel(row) = !by_step(row) && is("reuse", "random")
cost(row) = by_step(row) ? when(usable(row), number("step_us")) \
    : by_kernel(row) ? when(usable(row), number("kernel_us")) : latency(row)
margin(row) = interval(cost(row), by_step(row) ? "step_ci95_pct" \
    : by_kernel(row) ? "kernel_ci95_pct" : "ci95_pct")
panel_of(row) = joined(run_count > 1 ? run(row) : "", text("reuse")." reuse")

aside(row) = when(is_window(row), number("set_aside_bytes"))

panels = empty
size_low = size_high = longest_window = aside_low = aside_high = NaN
stats data using (panels = add_if(known(cost(row)), panels, panel_of(row)), \
    aside_low = least(aside_low, aside(row)), aside_high = most(aside_high, aside(row)), \
    longest_window = most(longest_window, number("window_bytes")), \
    size_low = least(size_low, size(row)), size_high = most(size_high, size(row)), 0) nooutput
if (count(panels) == 0) { print "no row was measured"; exit status 5 }
one_size = size_low == size_high

array names[9] = ["no window", "streaming loads", "the Guide's recipe", "window at ratio 1", \
    "best window", "recommended", "window over a part", "streaming stores too", \
    "window over all"]
has(i) = i == 1 ? is("strategy", "none") : i == 2 ? is("strategy", "stream-loads") \
    : i == 3 ? is("strategy", "recipe") : i == 4 ? !one_size && is("ratio_1", "1") \
    : i == 5 ? !one_size && is("best_window", "1") : i == 6 ? is("recommended", "1") \
    : i == 7 ? one_size && is_short(row) : i == 8 ? is("strategy", "stream-all") \
    : one_size && is_window(row) && !is_short(row)
do for [i = 1:|names|] { stats data using (legend = add_if(has(i), legend, names[i]), 0) nooutput }

# With one size, the colour of a window is its set-aside, from light to dark.
has_scale = one_size && known(aside_low)
shade(bytes) = aside_high > aside_low ? (bytes - aside_low) / (aside_high - aside_low) : 1

subject = one_size ? "Keeping ".size_text(size_low)." in L2" : "Keeping hot data in L2"
panel_count = count(panels)
panel_columns = 2
panel_height = 400
load canvas
set palette defined (0 "#9FD356", 1 "#22A884", 2 "#2A788E", 3 "#352A80")
unset colorbox
set cbrange [0:1]
unset cbtics
if (has_scale) { gap_above = 48 }

# Steps are drawn as their change. The axis is stretched near 0, where the gains of a few percent
# lie, and compressed towards the losses of a hundred.
shown(row) = by_step(row) ? when(usable(row), number("step_change_pct")) : cost(row)
spread(row) = by_step(row) ? either(number("step_ci95_pct"), 0) : margin(row)
y(condition) = when(condition && panel_of(row) eq item(panels, p), shown(row))
spot(i) = only(has(i), y(1))
# A shorter window and a lower ratio are two ways to pin a part, so they share one axis.
ratio(row) = number("hit_ratio") * number("window_bytes") / size(row)
# Smaller set-asides are tried only near their best, and at ratio 1. No line bridges that gap.
is_apart(row) = number("hit_ratio") == 1 && aside(row) < largest
nth_aside(n) = count(asides) ? real(item(asides, n)) : 0
do for [p = 1:count(panels)] {
    load panel
    asides = empty
    largest = NaN
    stats data using (largest = most(largest, when(known(y(has(9))), aside(row))), 0) nooutput
    stats data using (asides = add_if(known(y(has(9) && !is_apart(row))), asides, \
        text("set_aside_bytes")), 0) nooutput
    low = high = NaN
    kernel = step = 0
    stats data using (low = least(low, y(1)), high = most(high, y(1)), \
        kernel = kernel || (known(y(1)) && by_kernel(row)), \
        step = step || (known(y(1)) && by_step(row)), 0) nooutput
    left = narrow ? 8 : panel_left
    set label fit(item(panels, p), panel_right - left) \
        at screen across(left), down(panel_top - gap_above + 17) textcolor rgb ink
    if (has_scale) {
        set label "set-aside ".size_text(aside_low) at screen across(panel_right - 146), \
            down(panel_top - 12) right font ",11" textcolor rgb ink
        set colorbox horizontal user origin across(panel_right - 140), down(panel_top - 8) \
            size across(84), 1 - down(8) noborder
        set label size_text(aside_high) at screen across(panel_right - 50), down(panel_top - 12) \
            font ",11" textcolor rgb ink
    }
    quantity = step ? "Change in step time (%)" \
        : kernel ? "Hot kernel alone (µs)" : latency_label
    unset nonlinear y
    if (step) {
        set nonlinear y via asinh(y / 4.) inverse 4 * sinh(y)
        set ytics ("0" 0)
        ticks = panel_bottom - panel_top > 220 \
            ? "-50 -20 -10 -5 -2 +2 +5 +10 +20 +50 +100 +200 +500" : "-50 -20 -5 +5 +20 +100 +500"
        set for [tick in ticks] ytics add (tick real(tick))
        set yrange [least(low * 1.25 - 1, -2.5):most(high * 1.25, 2.5)]
        set object rectangle from graph 0, graph 0 to graph 1, first 0 behind \
            fillcolor rgb 0xEEF5EA fillstyle solid noborder
        set label "shaded: a gain" at graph 0.98, graph 0 right offset 0, 0.6 font ",11" \
            textcolor rgb grey
    }
    set label quantity @y_label
    if (one_size) {
        set label "Share asked to persist (hit ratio × window / size)" @x_label
        set xrange [-0.04:1.04]
        set xtics 0.25
        slack = most(high - low, high * 0.05) * 0.1
        if (!step) { set yrange [low - slack:high + slack] }
        level(k) = k == 3 ? 8 : k
        # A strategy without a window has no ratio: it is a level line, and is ringed at 0.
        plot data using (ratio(row)):(y(1)):(spread(row)) with yerrorbars pointtype 0 \
            linecolor rgb grey, \
            for [k = 1:3] data using (-0.04):(spot(level(k))):(1.08):(0) with vectors nohead \
                linewidth 1.6 dashtype dash(k + 1) linecolor rgb (k == 1 ? ink : colour(2 * k)) \
                title listed(names[level(k)]), \
            for [n = 1:most(count(asides), 1)] data \
                using (ratio(row)):(y(has(9) && !is_apart(row) && aside(row) == nth_aside(n))) \
                smooth unique with lines linewidth 1.6 \
                linecolor palette fraction most(0, shade(nth_aside(n))), \
            data using (ratio(row)):(spot(9)):(shade(aside(row))) with points pointtype 7 \
                pointsize dot * 0.5 linecolor palette title listed(names[9]), \
            data using (ratio(row)):(spot(7)):(shade(aside(row))) with points pointtype 9 \
                pointsize dot * 0.7 linecolor palette title listed(names[7]), \
            data using (ratio(row)):(spot(3)) with points pointtype 13 \
                pointsize dot * 1.2 linecolor rgb colour(2) title listed(names[3]), \
            data using (either(ratio(row), 0)):(spot(6)) with points pointtype 6 \
                pointsize dot * 2 linewidth 1.6 linecolor rgb ink title listed(names[6])
    } else {
        load size_axis
        set label "Hot data" @x_label
        if (!step) { set yrange [0:high * 1.08] }
        if (kernel) {
            set logscale y 2
            set yrange [low / 1.1:high * 1.1]
        }
        tint(k) = colour(word("7 4 2 5 1 6", k) + 0)
        line(k) = k == 6 ? 8 : k
        plot for [k = 1:6] data using (size(row)):(y(has(line(k)))):(spread(row)) \
                with yerrorbars pointtype 0 linecolor rgb tint(k), \
            for [k = 1:6] data using (size(row)):(y(has(line(k)))) smooth unique with linespoints \
                linewidth 1.6 dashtype dash(k + 1) pointtype mark(k + 2) pointsize dot * 0.5 \
                linecolor rgb tint(k) title listed(names[line(k)]), \
            data using (size(row)):(spot(6)) with points pointtype 6 \
                pointsize dot * 1.4 linecolor rgb ink title listed(names[6])
    }
}
unset multiplot
