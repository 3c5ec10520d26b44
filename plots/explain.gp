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
# l2chase adds the question's words, with | for each comma.
with_commas(s) = !strstrt(s, "|") ? s \
    : s[1:strstrt(s, "|") - 1].",".with_commas(s[strstrt(s, "|") + 1:*])
question(row) = text("topic").": ".(is("plot_question", "") ? text("question") \
    : with_commas(text("plot_question")))
answer(row) = "→ ".joined(text("verdict"), run_count > 1 ? run(row) : "")
case_name(row) = (is("role", "control") ? "control: " : "").text("case")

# Text is broken at blanks into lines of at most n letters.
last_blank(s, i) = i <= 1 ? 0 : s[i:i] eq " " ? i : last_blank(s, i - 1)
line_end(s, n) = strlen(s) <= n ? strlen(s) : last_blank(s, n + 1) ? last_blank(s, n + 1) : n
line_count(s, n) = strlen(s) <= n ? 1 : 1 + line_count(s[line_end(s, n) + 1:*], n)
nth_line(s, n, k) = k < 1 || s eq "" ? "" : k == 1 ? s[1:line_end(s, n)] \
    : nth_line(s[line_end(s, n) + 1:*], n, k - 1)
bar = narrow ? 0.1 * width : 0.148 * width
share_at = width - 2 * bar - (narrow ? 90 : 220)
latency_at = share_at + bar + (narrow ? 44 : 60)
heading_letters = int((width - 32) / 6)
case_letters = int((share_at - 16) / 6)
heading_lines(row) = line_count(question(row), heading_letters) \
    + line_count(answer(row), heading_letters)

# Each question gets lines for its heading, and then for each of its cases.
stats data using (0) nooutput
array line_of[STATS_records]
array heading_of[STATS_records]
bands = passes = empty
step_rows = text_lines = 0
asked = ""
slowest = last_offset = last_aside = first_aside = NaN
note_case(i) = (heading_of[i] = question(row).answer(row) ne asked ? heading_lines(row) : 0, \
    asked = question(row).answer(row), \
    line_of[i] = text_lines + 1 + (heading_of[i] ? heading_of[i] + 0.8 : 0), \
    text_lines = line_of[i] + line_count(case_name(row), case_letters) - 1, \
    slowest = most(slowest, latency(row)))
stats data using (is_case(row) ? note_case(int($0) + 1) : 0, step_rows = step_rows + is_step(row), \
    bands = add_if(is_line(row), bands, band(row)), \
    passes = add_if(known(pass_us(row)), passes, pass(row)), \
    last_aside = most(last_aside, number("set_aside_bytes") / 2**20), \
    first_aside = is("case", "as found") && run_count == 1 ? number("value") / 2**20 \
        : first_aside, \
    last_offset = most(last_offset, when(is_line(row), number("offset_bytes"))), 0) nooutput

panel_height = chart_height = 300
flexible_rows = (step_rows > 0) + (count(passes) > 0)
map_height = count(bands) > 0 ? 82 + 30 * count(bands) : 0
cases_height = text_lines > 0 ? 44 + 16 * text_lines : 0
height = flexible_rows * chart_height + map_height + cases_height
if (height == 0) { print "no row holds evidence"; exit status 5 }
do for [r = 1:run_count] { legend = add_if(run_count > 1 && step_rows > 0, legend, run_name(r)) }
subject = "Experiments on the caches"
load canvas
run_colour(row) = colour(place(runs, run(row)))
boxes = "with boxxyerror linecolor rgb variable"
words = 'with labels font ",12" textcolor rgb ink'

if (count(passes) > 0) {
    load panel
    set label "What a set-aside costs other kernels, with nothing pinned" @caption
    set xrange [0:most(last_aside, 1) * 1.02]
    set yrange [0:*]
    if (known(first_aside)) {
        set arrow from first_aside, graph 0 to first_aside, graph 0.5 nohead back dashtype 2 \
            linecolor rgb grey
        set label "the set-aside at the start" at first_aside, graph 0.07 offset 0.5, 0 \
            font ",11" textcolor rgb grey
    }
    set label "L2 set aside for persisting lines (MiB)" @x_label
    set label "Time of one pass (µs)" @y_label
    set key at graph 0.02, 0.97 top left vertical maxrows 6 Left reverse samplen 3 * key_zoom \
        spacing key_zoom width 0
    plot for [i = 1:count(passes)] data \
        using (number("set_aside_bytes") / 1048576.) \
        :(when(pass(row) eq item(passes, i), pass_us(row))) smooth unique \
        with linespoints linewidth 1.4 dashtype dash((i + 2) / 3) pointtype mark(i) \
        pointsize dot * 0.5 linecolor rgb colour((i - 1) % 3 + 1) \
        title fit(item(passes, i), width - 140)
}

if (step_rows > 0) {
    load panel
    set label "Share kept against the hit ratio (dotted: the ratio itself)" @caption
    set xrange [-0.01:1.01]
    set yrange [0:1.04]
    set xtics 0.125 * (narrow ? 2 : 1)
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
        set ytics add (name[strstrt(name, "ratio ") + strlen("ratio "):*] i)
    }
    set label "Hit ratio" @y_label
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
    # x is in layout units: the case, then the bars of share and latency, then any other value.
    set lmargin at screen 0
    set rmargin at screen 1
    set xrange [0:width]
    set yrange [text_lines + 1:0.5]
    set bmargin at screen down(next_top - 10)
    set label "Share" at share_at, screen down(panel_top - 8) textcolor rgb ink
    set label (narrow ? unit : latency_label) at latency_at, screen down(panel_top - 8) \
        textcolor rgb ink
    y(row) = is_case(row) ? line_of[int(column(0)) + 1] : NaN
    amount(row) = is("value", "") ? "" : text("unit") eq "bytes" ? size_text(number("value")) \
        : figure(number("value"))." ".shorten(text("unit"), 12)
    # Beside a bar, a value that the case's name already gives would read as a latency.
    is_named(row) = known(kept(row)) && strstrt(text("case"), amount(row)) > 0
    other(row) = !usable(row) ? disturbed \
        : is_named(row) || (narrow && known(latency(row))) ? "" : amount(row)

    # The first of a heading's lines, and how many it has.
    lines(row) = is_case(row) ? heading_of[int(column(0)) + 1] : 0
    heading_y(row) = lines(row) ? y(row) - lines(row) - 0.3 : NaN
    heading_line(k) = nth_line(question(row), heading_letters, k).nth_line(answer(row), \
        heading_letters, k - line_count(question(row), heading_letters))
    plot data using (width / 2):(heading_y(row) + (lines(row) - 1) / 2.):(width / 2 - 8) \
            :(lines(row) / 2. + 0.1):(0xE3EAF0) @boxes, \
        for [k = 1:(narrow ? 6 : 4)] data using (16):(heading_y(row) + k - 1) \
            :(known(heading_y(row)) ? heading_line(k) : "") @words left, \
        for [k = 1:(narrow ? 3 : 2)] data using (share_at - 8):(y(row) + k - 1) \
            :(is_case(row) ? nth_line(case_name(row), case_letters, k) : "") @words right, \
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
