# Each recording's difference from its reference, level by level, with the outliers named. By hand:
#     gnuplot -c plots/compare.gp RESULT.csv OUT.svg [cycles|ns]

data = ARG1; picture = ARG2; unit = ARG3
folder = ARG0[1:strlen(ARG0) - strlen("compare.gp")]
load folder."common.gp"

# What a row is about, in words: "ca L2 cycles", "slowest SM ns", "DRAM read bandwidth".
spaced(a, b) = a eq "" ? b : b eq "" ? a : a." ".b
unit_word(s) = s eq "latency_cycles" ? "cycles" : s eq "latency_ns" ? "ns" \
    : s eq "halfway_bytes" ? "capacity" : s eq "clock_mhz" ? "clock" \
    : s eq "bandwidth_gb_s" ? "bandwidth" : s eq "sms" ? "SMs" : s
sweep_words(memory, level) = memory eq "" ? spaced(text("mode"), level) \
    : strstrt(level, memory) == 1 ? level : spaced(memory, level)
figure_words(statistic) = is("experiment", "hops") ? text("level")." ".text("mode")." hop" \
    : is("experiment", "addresses") ? statistic." atomic" \
    : is("experiment", "link") ? text("other_memory")." ".text("traffic") \
    : is("experiment", "handoff") \
    ? spaced(spaced(text("other_memory"), text("mode")), "hand-off ".statistic) \
    : statistic eq "peak" && is("experiment", "load") ? text("level")." ".text("traffic") \
    : is("experiment", "bandwidth") && statistic ne "pass" \
    ? spaced(spaced(text("level"), text("mode")), statistic) \
    : !is("experiment", "map") ? spaced(spaced(text("level"), text("traffic")), statistic) \
    : statistic eq "" || is("quantity", "sms") ? statistic : statistic." SM"
is_figure(row) = !is("experiment", "") && !is("experiment", "sweep")
measure(row) = spaced(is_figure(row) ? figure_words(text("statistic")) \
    : sweep_words(text("other_memory"), text("level").text("statistic")), \
    is("experiment", "bandwidth") || is("experiment", "link") ? "" : unit_word(text("quantity")))
# A report has well over a hundred checks. The lesser ones are drawn only where a recording is
# not the same.
is_chief(row) = !is_figure(row) ? is("other_memory", "") : is("statistic", "peak") \
    || is("statistic", "partition-1") || \
    is("statistic", "slowest") && is("experiment", "map") && !is("quantity", "latency_ns")
is_drawn(row) = !is("difference_pct", "") && (is_chief(row) || !is("verdict", "same"))
difference(row) = number("difference_pct")

measures = empty
low = high = last = NaN
stats data using (is_drawn(row) ? (measures = add(measures, measure(row)), 0) : 0, \
    last = most(last, number("recording")), 0) nooutput
if (measures eq empty) { print "nothing could be compared"; exit status 5 }

# A fleet has tens of thousands of rows, so they are read once, into arrays.
rows = STATS_records
array row_x[rows]
array row_y[rows]
array row_margin[rows]
array row_owner[rows]
last = int(last)
array label_of[last * run_count]
array verdict_of[last * run_count]
array worst_of[last * run_count]
array style_of[last * run_count]
array narrowest[count(measures)]
array widest[count(measures)]
array measure_at[strlen(measures)]
do for [i = 1:|worst_of|] { worst_of[i] = -1; style_of[i] = 0 }
do for [i = 1:count(measures)] {
    narrowest[i] = widest[i] = NaN
    measure_at[strstrt(measures, ",".item(measures, i).",")] = i
}
drawn = 0
note_mark(i, m, owner) = (row_x[i] = difference(row), row_y[i] = m, row_owner[i] = owner, \
    row_margin[i] = either(number("margin_pct"), 0), limit = number("limit_pct"), \
    narrowest[m] = least(narrowest[m], limit), widest[m] = most(widest[m], limit), \
    low = least(least(low, row_x[i] - least(row_margin[i], 20)), -limit), \
    high = most(most(high, row_x[i] + least(row_margin[i], 20)), limit), \
    worst_of[owner] = most(worst_of[owner], when(is("verdict", "different"), abs(row_x[i]))), 0)
note_owner(owner) = worst_of[owner] >= 0 ? 0 : (label_of[owner] = text("label"), \
    verdict_of[owner] = text("recording_verdict"), worst_of[owner] = 0)
note(at, owner) = (note_owner(owner), at == 0 || is("difference_pct", "") ? 0 \
    : note_mark(drawn = drawn + 1, measure_at[at], owner))
stats data using (note(strstrt(measures, ",".measure(row).","), \
    (place(runs, run(row)) - 1) * last + int(number("recording")))) nooutput
recordings = sum [i = 1:|worst_of|] (worst_of[i] >= 0)

# A few recordings are all named. Of many, only the worst outliers are.
few = recordings <= 7
array named[14]
named_count = 0
do for [n = 1:|named|] {
    best = 0
    do for [i = 1:|worst_of|] {
        if (worst_of[i] < 0 || style_of[i] > 0) { continue }
        if (few ? best == 0 : verdict_of[i] eq "different" && (best == 0 || worst_of[i] > worst_of[best])) {
            best = i
        }
    }
    if (best == 0) { break }
    style_of[best] = named_count = n
    named[n] = shorten(label_of[best], 44).(few ? ": ".verdict_of[best] : "")
    legend = legend.named[n].","
}
array crowd_verdicts[3] = ["same", "inconclusive", "different"]
array crowd_names[3]
do for [c = 1:3] {
    n = sum [i = 1:|worst_of|] (worst_of[i] >= 0 && style_of[i] == 0 \
        ? verdict_of[i] eq crowd_verdicts[c] : 0)
    crowd_names[c] = n == 0 ? "" : sprintf("%s: %d", word("same inconclusive 'other outliers'", \
        c), n)
    legend = add_if(n > 0, legend, crowd_names[c])
}

subject = few ? "Difference from the reference" : sprintf("%d recordings against their reference", \
    recordings)
height = panel_height = 66 + count(measures) * (few ? 18 + 5 * recordings : 26)
load canvas

gap_above = 14
gap_left = 176
load panel
slack = most(high - low, 2) * 0.06
set xrange [low - slack:high + slack]
set yrange [count(measures) + 0.5:0.5]
set format x "%+g%%"
set xtics add ("0" 0)
set grid noytics
set ytics ()
set for [i = 1:count(measures)] ytics add (literal(shorten(item(measures, i), 24)) i)
set label (narrow ? "Shaded: counts as the same" \
    : "Difference from the reference; the shaded band counts as the same") @x_label
set arrow from 0, graph 0 to 0, graph 1 nohead front linewidth 0.6 linecolor rgb grey
# The golden ratio spreads the dots evenly, and alike in every drawing.
spread(owner) = few ? (style_of[owner] - 0.5) / recordings \
    : owner * 0.618034 - floor(owner * 0.618034)
y(i) = row_y[i] + 0.7 * (spread(row_owner[i]) - 0.5)
in_crowd(i, c) = style_of[row_owner[i]] == 0 && verdict_of[row_owner[i]] eq crowd_verdicts[c]
unset datafile
plot widest using (0):1:(either($2, 0)):(0.44) with boxxyerror linecolor rgb 0xF1F1F1, \
    narrowest using (0):1:(either($2, 0)):(0.44) with boxxyerror linecolor rgb 0xE3EAF0, \
    for [c = 1:3] row_x every ::0::drawn - 1 using 2:(only(in_crowd(int($1), c), y(int($1)))) with points \
        pointtype int(word("7 6 2", c)) pointsize dot * (c == 1 ? 0.22 : 0.55) \
        linecolor rgb (c == 1 ? 0x999999 : c == 2 ? grey : colour(2)) title crowd_names[c], \
    row_x every ::0::drawn - 1 using 2:(only(style_of[row_owner[$1]] > 0, y(int($1)))):(row_margin[$1]) \
        with xerrorbars pointtype 0 linecolor rgb grey, \
    for [n = 1:named_count] row_x every ::0::drawn - 1 using 2:(only(style_of[row_owner[$1]] == n, y(int($1)))) \
        with points \
        pointtype mark(n) pointsize dot * 0.7 linecolor rgb colour(n) title named[n]
unset multiplot
