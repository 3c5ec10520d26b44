# How much of each buffer is in L2 as each kernel starts, above the kernels' three times. By hand:
#     gnuplot -c plots/profile.gp RESULT.csv OUT.svg
# Many launches are merged by kernel, and many buffers by size. A first panel then shows them all.

data = ARG1; picture = ARG2; unit = ARG3
folder = ARG0[1:strlen(ARG0) - strlen("profile.gp")]
load folder."common.gp"

profile_of(row) = joined(run_count > 1 ? run(row) : "", "Process ".text("pid"))
profiles = empty
launches = buffers = 0
stats data using (profiles = add(profiles, profile_of(row)), launches = most(launches, number("launch")), \
    buffers = most(buffers, number("buffer")), 0) nooutput
if (launches < 1 || launches > 1e5) { print "the rows are not the launches of a step"; exit status 5 }
launches = int(launches)
shown = least(count(profiles), 4)

array names[3] = ["time in the step", "time from cold", "time from warm"]
array times[3] = ["time_us", "cold_us", "warm_us"]
array shades[3] = [ink, colour(1), colour(2)]
do for [i = 1:3] { legend = add(legend, names[i]) }
subject = "What is in L2 at each kernel".(count(profiles) > shown \
    ? sprintf(" (%d of %d profiles)", shown, count(profiles)) : "")
gap_left = 104
gap_right = 52
plot_width = width - gap_left - gap_right - 28
by_kernel = launches * 20 > plot_width
by_size = buffers > 24
has_overview = by_kernel || by_size
lanes = by_size ? 12 : int(most(buffers, 1))
map_height = 38 + most(least(lanes * 44, 220), lanes * 16)
height = shown * (has_overview * 270 + map_height + 455)
flexible_rows = shown * (2 + has_overview)
panel_height = 200
load canvas

here(row) = profile_of(row) eq profile && number("launch") >= 1
launch(row) = int(number("launch"))
name_of(row) = text("kernel")."" eq "" ? "unnamed" : text("kernel").""
is_measured(row) = here(row) && known(number("resident_pct")) && number("buffer") >= 1
# Sizes go in steps of four, from 1 KiB.
lane_of(row) = int(by_size ? most(1, least(lanes, floor(log(most(number("buffer_bytes"), 1)) / log(4) + 1e-9) - 3)) \
    : number("buffer"))
lane_name(n) = !by_size ? sprintf("%d: %s", n, size_text(lane_bytes[n])) \
    : n == 1 ? "under 1 KiB" : "≥ ".size_text(4. ** (n + 3))
# `index` has each key, and then 100000 plus its column.
column_at(at) = at ? int(index[at + strlen(key):at + strlen(key) + 5] + 0) - 100000 : 0
# Buffers of one launch and size would hide each other.
spot = ""
stacked(y) = (before = spot, spot = sprintf("%d %.1f", launch(row), y), same = spot eq before ? same + 1 : 0, \
    y - 0.1 * least(same, 3))
# The end of a name tells variants apart.
cut(s, n) = strlen(s) > n ? s[1:n - 13]."…".s[strlen(s) - 11:*] : s
set palette defined (0 "#0072B2", 50 "#D8D0C8", 100 "#D55E00")
set cbtics 50 format "%g%%" scale 0
start_map = 'set rmargin at screen across(panel_right - gap_right); unset grid; set cbrange [0:100]; \
    set colorbox user origin screen across(panel_right - 44), down(panel_bottom) \
    size screen across(10), (panel_bottom - panel_top) / real(height) noborder'

do for [p = 1:shown] {
    profile = item(profiles, p)
    array kernel[launches]; array runs_of[launches]; array column_of[launches]
    array spent[3 * launches]; array total[3 * launches]; array title[launches]; array tally[launches]
    array place_of[launches]; array lane_bytes[lanes]; array level_of[lanes]
    do for [k = 1:launches] { kernel[k] = ""; tally[k] = 0 }
    do for [k = 1:3 * launches] { total[k] = 0 }
    do for [n = 1:lanes] { lane_bytes[n] = 0 }
    step = smallest = largest = NaN
    stats data using (!here(row) ? 0 : (k = launch(row), kernel[k] = name_of(row), \
        runs_of[k] = either(number("per_step"), 1), step = number("step_us"), \
        sum [i = 1:3] (spent[3 * k - 3 + i] = number(times[i]), 0), !is_measured(row) ? 0 \
        : (bytes = most(number("buffer_bytes"), 1), lane_bytes[lane_of(row)] = bytes, \
        smallest = least(smallest, bytes), largest = most(largest, bytes), 0))) nooutput

    index = ""
    columns = last = 0
    do for [k = 1:launches] {
        if (kernel[k] eq "") { continue }
        key = ",".kernel[k].",,"
        c = by_kernel ? column_at(strstrt(index, key)) : 0
        if (c == 0) {
            c = columns = columns + 1
            index = index.key.sprintf("%d", 100000 + c)
            title[c] = kernel[k]
        }
        column_of[k] = c
        last = k
        if (!known(spent[3 * k - 2]) && by_kernel) { continue }
        tally[c] = tally[c] + runs_of[k]
        do for [i = 1:3] {
            total[3 * c - 3 + i] = total[3 * c - 3 + i] + spent[3 * k - 3 + i] * (by_kernel ? runs_of[k] : 1)
        }
    }
    places = by_kernel ? least(columns, int(plot_width / 44)) : most(columns, 1)
    is_ahead(a, b) = total[3 * a - 2] > total[3 * b - 2] || (total[3 * a - 2] == total[3 * b - 2] && a < b)
    do for [c = 1:columns] { place_of[c] = by_kernel ? 1 + (sum [d = 1:columns] is_ahead(d, c)) : c }
    array touched[places * lanes]; array found[places * lanes]
    do for [k = 1:places * lanes] { touched[k] = found[k] = 0 }
    stats data using (!is_measured(row) || place_of[column_of[launch(row)]] > places ? 0 \
        : (k = int(place_of[column_of[launch(row)]] - 1) * lanes + lane_of(row), \
        bytes = runs_of[launch(row)] * either(number("used_bytes") * number("touched_pct"), 1), \
        touched[k] = touched[k] + bytes, \
        found[k] = found[k] + bytes * number("resident_pct"), 0)) nooutput
    levels = 0
    do for [n = 1:lanes] {
        if ((sum [c = 1:places] touched[(c - 1) * lanes + n]) == 0) { lane_bytes[n] = 0 }
        level_of[n] = levels = levels + (lane_bytes[n] > 0)
    }
    about = joined(profile, known(step) ? "step of ".figure(step)." µs" : "")
    slot = plot_width / real(places)

    if (has_overview) {
        panel_height = 270; gap_above = 30; gap_below = 46
        load panel
        eval start_map
        set label fit(joined(about, narrow ? "" : "share in L2 of every buffer, by launch and size"), width - 110) @caption
        set label "Launch" @x_label
        set xrange [0.5:last + 0.5]
        set yrange [log(either(smallest, 1)) / log(4) - 0.5:log(either(largest, 1)) / log(4) + 0.5]
        set ytics ("" -1)
        do for [n = 0:20] { if (!(largest > 1e6 * smallest) || n % 2) { set ytics add (size_text(4. ** n) n) } }
        plot data using "launch":(only(is_measured(row), stacked(log(most(number("buffer_bytes"), 1)) / log(4)))) \
                :(either(number("resident_pct"), 0)) \
                with points pointtype 5 pointsize dot * (last > 300 ? 0.35 : 0.7) linecolor palette notitle, \
            for [i = 1:3] keyentry with points pointtype 5 linecolor rgb shades[i] title names[i]
        about = ""
    }

    panel_height = map_height; gap_above = 30; gap_below = 8
    load panel
    eval start_map
    set label fit(joined(joined(about, narrow && about ne "" ? "" : "In L2 as the kernel starts"), \
        places < columns ? sprintf("%d of %d kernels", places, columns) : ""), width - 110) @caption
    set xrange [0.5:places + 0.5]
    set yrange [by_size ? 0.5 : most(levels, 1) + 0.5:by_size ? most(levels, 1) + 0.5 : 0.5]
    set xtics ("" -1)
    set ytics ("" -1)
    do for [n = 1:lanes] { if (lane_bytes[n] > 0) { set ytics add (lane_name(n) level_of[n]) } }
    cell_x(k) = (int(k) - 1) / lanes + 1
    cell_y(k) = only(touched[k] > 0, level_of[(int(k) - 1) % lanes + 1])
    share(k) = touched[k] > 0 ? found[k] / touched[k] : 0
    unset datafile columnheaders
    plot touched using (cell_x($1)):(cell_y($1)):(0.47):(0.45):(share($1)) \
            with boxxyerror linecolor palette notitle, \
        touched using (cell_x($1)):(only(slot >= 36, cell_y($1))):(sprintf("%.0f%%", share($1))) \
            :(abs(share($1) - 50) > 35 ? 0xFFFFFF : ink) with labels font ",11" textcolor rgb variable notitle, \
        for [i = 1:3] keyentry with points pointtype 5 linecolor rgb shades[i] title names[i]

    panel_height = 455; gap_above = 12; gap_below = 260
    load panel
    set rmargin at screen across(panel_right - gap_right)
    set label (by_kernel ? "Time in a step (µs)" : "Time (µs)") @y_label
    set xrange [0.5:places + 0.5]
    highest = 0.001
    do for [k = 1:3 * columns] { highest = most(highest, total[k]) }
    set yrange [0:1.05 * highest]
    set xtics ("" -1)
    do for [c = 1:columns] {
        if (place_of[c] > places) { continue }
        set label (by_kernel ? sprintf("%s × ", figure(tally[c])) : "").cut(title[c], by_kernel ? 32 : 37) \
            at first place_of[c], screen down(panel_bottom + 10) right rotate by (slot >= 30 ? 65 : 90) \
            font ",11" textcolor rgb ink
    }
    plot for [i = 1:3] place_of using ($1 <= columns ? place_of[$1] + (i - 2) * 0.27 : NaN) \
        :($1 <= columns ? either(total[3 * $1 - 3 + i], 0) : NaN):(0.25) with boxes linecolor rgb shades[i] notitle
    set datafile columnheaders
}
unset multiplot
