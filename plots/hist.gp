# The time of single loads: a histogram with its peaks, or a heat map for several sizes. By hand:
#     gnuplot -c plots/hist.gp RESULT.csv OUT.svg [cycles|ns]

data = ARG1; picture = ARG2; unit = ARG3
folder = ARG0[1:strlen(ARG0) - strlen("hist.gp")]
load folder."common.gp"

size(row) = number("ws_bytes")
share(row) = 100 * number("share")
half_bin(row) = in_unit(number("bin_cycles"), NaN) / 2
of_panel(p) = joined(run(row), text("mode")) eq item(panels, p)
panels = sizes = empty
array panel_run[64]
array size_at[512]
note_panel(s) = holds(panels, s) ? 0 : (panels = add(panels, s), \
    panel_run[count(panels)] = place(runs, run(row)))
size_count = 0
rank(bytes) = 1 + (size_count ? sum [k = 1:size_count] (size_at[k] < bytes) : 0)
note_size(s) = holds(sizes, s) ? 0 \
    : (sizes = add(sizes, s), size_count = size_count + 1, size_at[size_count] = real(s))
stats data using (usable(row) ? (note_panel(joined(run(row), text("mode"))), \
    note_size(text("ws_bytes"))) : 0) nooutput
if (size_count == 0) { print "every row is disturbed"; exit status 5 }
array sorted[size_count]
do for [i = 1:size_count] { sorted[rank(size_at[i])] = size_at[i] }
is_round(bytes) = bytes == 2. ** floor(log(bytes) / log(2) + 0.5)
round_sizes = sum [i = 1:size_count] is_round(sorted[i])
panel_name(p) = shorten(holds(header, "run") ? item(runs, panel_run[p]) : item(panels, p), \
    int(least(80, width / 6.5)))

# A few loads take ten times as long as the rest. The axis ends where 0.2% of them are left.
set table $cumulative
plot data using (latency(row)):(share(row)) smooth cnormal
unset table
high = NaN
do for [i = 1:|$cumulative|] {
    if (words($cumulative[i]) == 3 && word($cumulative[i], 3) eq "i") {
        high = least(high, when(word($cumulative[i], 2) >= 0.998, word($cumulative[i], 1) * 1.15))
    }
}

subject = size_count > 1 ? "Time of single loads by working-set size" \
    : "Time of single loads in ".size_text(size_at[1])
panel_height = size_count > 1 ? 440 : count(panels) > 1 ? 260 : 380
panel_count = count(panels)
load canvas

array peak_share[16]
array peak_sum[16]
in_peak(row) = place(peaks, text("peak"))
peak_at(i) = peak_sum[i] / peak_share[i]
note_peak(row) = (peaks = add(peaks, text("peak")), \
    peak_share[in_peak(row)] = peak_share[in_peak(row)] + share(row), \
    peak_sum[in_peak(row)] = peak_sum[in_peak(row)] + share(row) * least(latency(row), high * 0.9))
percent(x) = sprintf(x < 9.5 ? "%.2g%%" : "%.0f%%", x)
peak_colour(i) = item(peaks, i) eq "tail" || item(peaks, i) eq "" ? grey : colour(i)

do for [p = 1:count(panels)] {
    do for [i = 1:|peak_share|] { peak_share[i] = peak_sum[i] = 0. }
    load panel
    peaks = empty
    tallest = beyond = 0
    stats data using (of_panel(p) && usable(row) \
        ? (note_peak(row), tallest = most(tallest, share(row)), \
        beyond = beyond + (latency(row) > high ? share(row) : 0)) : 0) nooutput
    if (count(panels) > 1) { set label panel_name(p) @caption }

    if (size_count == 1) {
        set label latency_label.(beyond > 0 ? "; ".sprintf("%.2g", \
            beyond)."% lie further right" : "") @x_label
        set label "Share of loads (%)" @y_label
        set xrange [0:high]
        # The names stand above the bars, on three lines in turn.
        room = 54. / (panel_bottom - panel_top)
        set yrange [0:tallest / (0.97 - room)]
        do for [i = 1:count(peaks)] {
            if (item(peaks, i) eq "" || peak_share[i] == 0) { continue }
            order = sum [k = 1:count(peaks)] (peak_share[k] > 0 && peak_at(k) < peak_at(i))
            y = 1 - room * (order % 3 + 0.5) / 3
            set label item(peaks, i)." ".percent(peak_share[i]) at peak_at(i), \
                graph y center front \
                boxed textcolor rgb ink
            set arrow from peak_at(i), graph 0 to peak_at(i), graph y nohead back dashtype 3 \
                linecolor rgb grey
        }
        plot data using (when(of_panel(p), latency(row))):(share(row) / 2):(half_bin(row)) \
            :(share(row) / 2) \
            :(of_panel(p) && usable(row) ? peak_colour(in_peak(row)) : 0) \
            with boxxyerror fillstyle solid border linewidth 0.4 linecolor rgb variable
    } else {
        set rmargin at screen across(panel_right - 76)
        set colorbox user origin across(panel_right - 64), down(panel_bottom) \
            size across(12), 1 - down(panel_bottom - panel_top) noborder
        set palette defined (0 "#F3F0B8", 1 "#7AD151", 2 "#22A884", 3 "#2A788E", 4 "#414487", \
            5 "#440154")
        set cbrange [-2:2]
        set cbtics ("0.01" -2, "0.1" -1, "1" 0, "10" 1, "100" 2)
        set label "Share of loads (%)" at screen across(panel_right), \
            graph 0.5 center rotate by 90 textcolor rgb ink
        set label "Working set" @x_label
        set label latency_label @y_label
        set xrange [0.5:size_count + 0.5]
        set yrange [0:high]
        set grid noxtics
        set xtics ()
        labelled = -size_count
        labels = least(10., (panel_right - 76 - panel_left) / 50.)
        do for [i = 1:size_count] {
            if (i - labelled >= size_count / labels && (round_sizes < 4 || size_count <= labels \
                || is_round(sorted[i]))) {
                set xtics add (size_text(sorted[i]) i)
                labelled = i
            }
        }
        # With few sizes there is room to name the peaks beside their columns.
        named = size_count <= labels / 2
        half = named ? 0.16 : 0.5
        do for [s = 1:(named ? size_count : 0)] {
            do for [i = 1:|peak_share|] { peak_share[i] = peak_sum[i] = 0. }
            peaks = empty
            stats [*:*][*:*] data using (of_panel(p) && usable(row) && size(row) == size_at[s] \
                ? note_peak(row) : 0) nooutput
            do for [i = 1:count(peaks)] {
                if (item(peaks, i) eq "" || peak_share[i] < 1) { continue }
                set label item(peaks, i)." ".percent(peak_share[i]) at rank(size_at[s]) + half, \
                    peak_at(i) \
                    offset 0.4, 0 font ",11" textcolor rgb ink
            }
        }
        if (named) { set xrange [0.7:size_count + 0.85] }
        plot data using (when(of_panel(p), rank(size(row)))):(latency(row)):(half) \
            :(most(half_bin(row), high / 700)):(log10(most(share(row), 0.01))) \
            with boxxyerror fillstyle solid border linewidth 0.5 linecolor palette
    }
}
unset multiplot
