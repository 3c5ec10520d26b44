# The evidence of the experiments: the cost of the set-aside, the staircase, the map of kept lines,
# and a bar per case. By hand:
#     gnuplot -c plots/explain.gp RESULT.csv OUT.svg [cycles|ns]

data = ARG1; picture = ARG2; unit = ARG3
folder = ARG0[1:strlen(ARG0) - strlen("explain.gp")]
load folder."common.gp"

kept(row) = when(usable(row), number("kept_share"))
ratio(row) = number("hit_ratio")
is_step(row) = is("case", "staircase") && known(kept(row))
is_line(row) = is("case", "map") && known(kept(row))
is_pass(row) = known(number("set_aside_bytes"))
pass_us(row) = when(is_pass(row) && usable(row), number("value") / 1000.)
pass(row) = joined(run_count > 1 ? run(row) : "", text("case"))
is_case(row) = !is("case", "staircase") && !is("case", "map") && !is_pass(row)
band(row) = joined(run_count > 1 ? run(row) : "", "ratio ".figure(ratio(row)))
question(row) = text("topic").": ".text("question")." — ".joined(text("verdict"), run_count > 1 \
    ? run(row) : "")

# Each question gets a line for its heading, and then one for each of its cases.
stats data using (0) nooutput
array line_of[STATS_records]
array heading_of[STATS_records]
bands = passes = empty
step_rows = text_lines = 0
asked = ""
slowest = last_offset = NaN
note_case(i) = (heading_of[i] = question(row) ne asked, asked = question(row), \
    text_lines = text_lines + 1 + 1.5 * heading_of[i], line_of[i] = text_lines, \
    slowest = most(slowest, latency(row)))
stats data using (is_case(row) ? note_case(int($0) + 1) : 0, step_rows = step_rows + is_step(row), \
    bands = add_if(is_line(row), bands, band(row)), \
    passes = add_if(known(pass_us(row)), passes, pass(row)), \
    last_offset = most(last_offset, when(is_line(row), number("offset_bytes"))), 0) nooutput

steps_height = step_rows > 0 ? 300 : 0
map_height = count(bands) > 0 ? 82 + 30 * count(bands) : 0
cases_height = text_lines > 0 ? 82 + 16 * text_lines : 0
passes_height = count(passes) > 0 ? 300 : 0
height = passes_height + steps_height + map_height + cases_height
if (height == 0) { print "no row holds evidence"; exit status 5 }
do for [r = 1:run_count] { legend = add_if(run_count > 1 && step_rows > 0, legend, run_name(r)) }
subject = "Experiments on the caches"
load canvas
run_colour(row) = colour(place(runs, run(row)))
boxes = "with boxxyerror linecolor rgb variable"
words = 'with labels font ",12" textcolor rgb ink'

if (count(passes) > 0) {
    panel_height = passes_height
    load panel
    set label "What an empty set-aside costs a kernel that passes over several times L2" @caption
    set yrange [0:*]
    set label "Set-aside (MiB)" @x_label
    set label "Time (µs)" @y_label
    set key at graph 0.02, 0.97 top left vertical maxrows 6 Left reverse samplen 3 width 0
    plot for [i = 1:count(passes)] data \
        using (number("set_aside_bytes") / 1048576.) \
        :(when(pass(row) eq item(passes, i), pass_us(row))) smooth unique \
        with linespoints linewidth 1.4 dashtype dash((i + 2) / 3) pointtype mark(i) \
        pointsize dot * 0.5 linecolor rgb colour((i - 1) % 3 + 1) title shorten(item(passes, i), 60)
}

if (step_rows > 0) {
    panel_height = steps_height
    load panel
    set label "Share kept against the hit ratio; the dotted line is the ratio itself" @caption
    set xrange [-0.01:1.01]
    set yrange [0:1.04]
    set xtics 0.125
    set ytics 0.25
    set label "Hit ratio" @x_label
    set label "Share kept in L2" @y_label
    plot x dashtype 3 linecolor rgb grey, \
        for [r = 1:run_count] data using (ratio(row)):(when(is_step(row) && of_run(r), kept(row))) \
            smooth unique \
            with linespoints linewidth 1.4 dashtype dash(r) pointtype mark(r) pointsize dot * 0.4 \
            linecolor rgb colour(r) title run_name(r)
}

if (count(bands) > 0) {
    panel_height = map_height
    load panel
    set label "Which lines are kept (dark), by address" @caption
    unset grid
    line_bytes = 128.
    set xrange [0:(last_offset + line_bytes) / 1024]
    set xtics 2. ** ceil(log((last_offset + line_bytes) / 1024 / 8) / log(2))
    set yrange [count(bands) + 0.5:0.5]
    set ytics ()
    do for [i = 1:count(bands)] {
        name = item(bands, i)
        set ytics add (name[strstrt(name, "ratio "):*] i)
    }
    set label "Offset (KiB)" @x_label
    set style fill solid border
    plot data using (when(is_line(row), (number("offset_bytes") + line_bytes / 2) / 1024)) \
        :(place(bands, band(row))) \
        :(line_bytes / 2048):(0.4):(kept(row) >= 0.5 ? run_colour(row) : 0xF0F0F0) \
        with boxxyerror linewidth 0.3 linecolor rgb variable
    set style fill solid noborder
}

if (text_lines > 0) {
    panel_height = cases_height
    load panel
    unset border
    unset grid
    unset xtics
    unset ytics
    # x is in pixels: the case, then the bars of share and latency, then any other value.
    set lmargin at screen 0
    set rmargin at screen 1
    set xrange [0:width]
    set yrange [text_lines + 1:0.5]
    set bmargin at screen down(next_top - 10)
    share_at = 400
    latency_at = 590
    bar = 130.
    set label "Share" at share_at, screen down(panel_top - 8) textcolor rgb ink
    set label latency_label at latency_at, screen down(panel_top - 8) textcolor rgb ink
    y(row) = is_case(row) ? line_of[int(column(0)) + 1] : NaN
    amount(row) = is("value", "") ? "" : text("unit") eq "bytes" ? size_text(number("value")) \
        : figure(number("value"))." ".shorten(text("unit"), 12)
    # Beside a bar, a value that the case's name already gives would read as a latency.
    is_named(row) = known(kept(row)) && strstrt(text("case"), amount(row)) > 0
    other(row) = !usable(row) ? disturbed : is_named(row) ? "" : amount(row)

    heading_y(row) = when(is_case(row) && heading_of[int(column(0)) + 1], y(row) - 1.15)
    plot data using (width / 2):(heading_y(row)):(width / 2 - 16):(0.55):(0xE3EAF0) @boxes, \
        data using (24):(heading_y(row)):(shorten(question(row), 100)) @words left, \
        data using (share_at - 10):(y(row)):(shorten(text("case"), 54)) @words right, \
        data using (share_at + bar / 2):(when(known(kept(row)), y(row))):(bar / 2):(0.36) \
            :(0xF0F0F0) @boxes, \
        data using (share_at + bar * kept(row) / 2):(y(row)):(bar * kept(row) / 2):(0.36) \
            :(run_colour(row)) @boxes, \
        data using (share_at + bar + 5):(when(known(kept(row)), y(row))) \
            :(sprintf("%.0f%%", 100 * kept(row))) @words left, \
        data using (latency_at + bar * latency(row) / slowest / 2):(y(row)) \
            :(bar * latency(row) / slowest / 2):(0.36):(0xAAAAAA) @boxes, \
        data using (latency_at + bar * latency(row) / slowest + 5):(y(row)):(figure(latency(row))) \
            @words left, \
        data using (known(latency(row)) ? latency_at + bar + 45 : known(kept(row)) ? latency_at \
            : share_at):(y(row)):(other(row)) @words left
}
unset multiplot
