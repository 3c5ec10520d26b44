# How much of each buffer is in L2 as each kernel starts, above the kernels' three times. By hand:
#     gnuplot -c plots/profile.gp RESULT.csv OUT.svg

data = ARG1; picture = ARG2; unit = ARG3
folder = ARG0[1:strlen(ARG0) - strlen("profile.gp")]
load folder."common.gp"

profile_of(row) = joined(run_count > 1 ? run(row) : "", "Process ".text("pid"))
profiles = empty
most_launches = 0
stats data using (profiles = add(profiles, profile_of(row)), \
    most_launches = most(most_launches, number("launch")), 0) nooutput
if (most_launches == 0) { print "no row is a launch"; exit status 5 }
shown = least(count(profiles), 4)

array names[3] = ["in the step", "from a cold L2", "with its buffers loaded"]
array times[3] = ["time_us", "cold_us", "warm_us"]
array shades[3] = [ink, colour(1), colour(2)]
do for [i = 1:3] { legend = add(legend, names[i]) }
subject = "What is in L2 at each kernel".(count(profiles) > shown \
    ? sprintf(" (%d of %d profiles)", shown, count(profiles)) : "")
gap_left = 96
plot_width = width - gap_left - 28 - 52
has_names = most_launches * 17 <= plot_width
map_height = 330
times_height = has_names ? 390 : 300
height = shown * (map_height + times_height)
flexible_rows = 2 * shown
panel_height = 300
load canvas

here(row) = profile_of(row) eq profile
x(row) = number("launch")
y(row) = only(here(row), number("buffer"))
# One row of each launch.
is_first(row) = (last = column(0) == 0 ? 0 : last, \
    here(row) && x(row) != last ? (last = x(row), 1) : 0)
set palette defined (0 "#0072B2", 50 "#D8D0C8", 100 "#D55E00")
set cbrange [0:100]
set cbtics 50 format "%g%%" scale 0

do for [p = 1:shown] {
    profile = item(profiles, p)
    launches = buffers = 1
    low = high = step = NaN
    stats data using (here(row) ? (launches = most(launches, x(row)), \
        buffers = most(buffers, number("buffer")), step = number("step_us"), \
        sum [i = 1:3] (t = when(number(times[i]) > 0, number(times[i])), low = least(low, t), \
        high = most(high, t), 0)) : 0, 0) nooutput
    low = either(low, 1); high = either(high, 1)

    panel_height = map_height; gap_below = 8; gap_above = 30
    load panel
    set rmargin at screen across(panel_right - 52)
    set colorbox user origin screen across(panel_right - 44), down(panel_bottom) \
        size screen across(10), (panel_bottom - panel_top) / real(height) noborder
    set label fit(joined(profile, known(step) ? "step of ".figure(step)." µs" : "") \
        ." · share in L2 as the kernel starts", width - 100) @caption
    set xrange [0.5:launches + 0.5]
    set yrange [buffers + 0.5:0.5]
    set format x ""
    unset grid
    unset xtics
    # A cell is never too small to see.
    lane = (panel_bottom - panel_top) / real(buffers)
    slot = plot_width / real(launches)
    half_x = most(0.47, 1.3 / slot); half_y = most(0.45, 1.3 / lane)
    set ytics ceil(nice_step(buffers / 10.))
    if (lane >= 13) {
        array sizes[buffers]
        do for [b = 1:buffers] { sizes[b] = 0 }
        stats data using (here(row) && number("buffer") >= 1 \
            ? sizes[int(number("buffer"))] = number("buffer_bytes") : 0) nooutput
        set ytics ("" 0)
        do for [b = 1:buffers] {
            if (sizes[b] > 0) { set ytics add (sprintf("%d: %s", b, size_text(sizes[b])) b) }
        }
    } else {
        set label "Buffer, in order of first use" @y_label
    }
    cell(row) = only(known(number("resident_pct")), y(row))
    plot data using (x(row)):(only(!known(number("resident_pct")), y(row))):(half_x):(half_y) \
            with boxxyerror fillstyle empty border linecolor rgb grey notitle, \
        data using (x(row)):(cell(row)):(half_x):(half_y):(either(number("resident_pct"), 0)) \
            with boxxyerror linecolor palette notitle, \
        data using (x(row)):(only(lane >= 15 && slot >= 34, cell(row))) \
            :(sprintf("%.0f%%", number("resident_pct"))) \
            :(abs(number("resident_pct") - 50) > 35 ? 0xFFFFFF : ink) \
            with labels textcolor rgb variable notitle, \
        for [i = 1:3] keyentry with points pointtype 5 linecolor rgb shades[i] title names[i]

    panel_height = times_height; gap_below = has_names ? 170 : 52; gap_above = 12
    load panel
    set rmargin at screen across(panel_right - 52)
    set xtics nomirror out scale 0.6, 0.3 textcolor rgb ink
    set xrange [0.5:launches + 0.5]
    set label "Time (µs)" @y_label
    if (has_names) {
        set grid noxtics
        set yrange [0:high * 1.05]
        set format x ""
        unset xtics
        array kernels[launches]
        do for [k = 1:launches] { kernels[k] = "" }
        stats data using (here(row) ? (kernels[int(x(row))] = text("kernel"), 0) : 0) nooutput
        do for [k = 1:launches] {
            if (strlen(kernels[k]) > 0) {
                set label shorten(kernels[k], 34) at first k, screen down(panel_bottom + 10) \
                    right rotate by (slot >= 60 ? 40 : 90) font ",11" textcolor rgb ink
            }
        }
        plot for [i = 1:3] data using (x(row) + (i - 2) * 0.27) \
            :(when(is_first(row), number(times[i]))):(0.25) with boxes linecolor rgb shades[i] notitle
    } else {
        set label "Launch" @x_label
        set logscale y
        set yrange [low / 1.3:high * 1.3]
        plot for [i = 3:1:-1] data using (x(row)):(only(is_first(row), number(times[i]))) \
            with points pointtype 7 pointsize dot * 0.3 linecolor rgb shades[i] notitle
    }
}
unset multiplot
