# The homes of lines: the time of an atomic along the first page, and the start of every page.
# By hand: gnuplot -c plots/map_addresses.gp RESULT.csv OUT.svg [cycles|ns]

data = ARG1; picture = ARG2; unit = ARG3
folder = ARG0[1:strlen(ARG0) - strlen("map_addresses.gp")]
load folder."common.gp"

page_kib = 2048.
page(row) = floor(number("offset_bytes") / 1024 / page_kib)
from(row) = number("offset_bytes") / 1024 - page(row) * page_kib
to(row) = from(row) + number("lines") * number("line_bytes") / 1024
unknown = "home unknown"
missed = "against the rule"
side(row) = !usable(row) ? disturbed : is("partition", "") ? unknown \
    : "home in partition ".text("partition")
side_colour(s) = s eq disturbed ? faint : s eq unknown ? grey : colour(s[19:*] + 1)
is_missed(row) = number("predicted_lines") < number("lines")
answer(row) = is("verdict", "rule") ? "parity of ".shorten(text("address_mask"), 18)." within " \
    .size_text(number("page_bytes")) : shorten(text("verdict"), 20)

# So much of each page is shown that the grain can be seen.
sides = notes = pages = empty
grain_kib = high = NaN
array answers[run_count]
array sms[run_count]
stats data using (sides = add(sides, side(row)), pages = add(pages, sprintf("%d", page(row))), \
    grain_kib = most(grain_kib, number("grain_bytes") / 1024), high = most(high, latency(row)), \
    answers[place(runs, run(row))] = answer(row), sms[place(runs, run(row))] = text("sm"), \
    0) nooutput
if (!known(high)) { print "no row has a latency in ".unit; exit status 5 }
shown_kib = least(page_kib, 64 * grain_kib)
is_shown(r) = of_run(r) && from(row) < shown_kib
end(row) = least(to(row), shown_kib)
middle(row) = (from(row) + end(row)) / 2
stats data using (notes = add_if(from(row) < shown_kib && is_missed(row), notes, missed), \
    notes = add_if(from(row) < shown_kib && page(row) == 0 && flagged(row), notes, noisy), \
    0) nooutput
do for [s = 0:7] {
    name = sprintf("home in partition %d", s)
    legend = add_if(holds(sides, name), legend, name)
}
legend = add_if(holds(sides, disturbed), add_if(holds(sides, unknown), legend, unknown), disturbed)
side_count = count(legend)
legend = legend.notes[2:*]
strip(row) = place(pages, sprintf("%d", page(row)))

subject = "The home partition of each line"
panel_count = 2 * run_count
panel_height = 220
load canvas

do for [r = 1:run_count] {
    load panel
    set xrange [0:shown_kib]
    set xtics shown_kib / (narrow ? 4 : 8)
    set yrange [0:high * 1.15]
    set ytics nice_step(high / 4)
    set label joined(fit(run_name(r), width - 260), "An atomic from SM ".shorten(sms[r], 6) \
        .(run_count > 1 && narrow ? "" : ", in the first page")) @caption
    set label "Offset in the page (KiB)" @x_label
    set label latency_label @y_label
    plot data using (is_shown(r) && page(row) == 0 ? middle(row) : NaN):(0):(from(row)):(end(row)) \
            :(0):(either(latency(row), high * 1.15)):(side_colour(side(row))) with boxxyerror \
            linecolor rgb variable, \
        for [s = 1:side_count] keyentry with boxes linecolor rgb side_colour(item(legend, s)) \
            title item(legend, s), \
        data using (middle(row)) \
            :(only(is_shown(r) && page(row) == 0 && flagged(row), latency(row))) \
            with points pointtype 6 pointsize dot * 1.3 linecolor rgb grey title listed(noisy), \
        keyentry with points pointtype 2 pointsize dot linecolor rgb ink title listed(missed)

    load panel
    unset grid
    set xrange [0:shown_kib]
    set xtics shown_kib / (narrow ? 4 : 8)
    set yrange [count(pages) + 0.5:0.5]
    set ytics ()
    set for [i = 1:count(pages)] ytics add (item(pages, i) i)
    set label "Homes: ".answers[r] @caption
    set label "Offset in the page (KiB)" @x_label
    set label "Page" @y_label
    plot data using (is_shown(r) ? middle(row) : NaN):(strip(row)):(from(row)):(end(row)) \
            :(strip(row) - 0.4):(strip(row) + 0.4):(side_colour(side(row))) with boxxyerror \
            linecolor rgb variable, \
        data using (middle(row)):(only(is_shown(r) && is_missed(row), strip(row))) \
            with points pointtype 2 pointsize dot linecolor rgb ink
}
unset multiplot
