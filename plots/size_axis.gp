# Makes x a logarithmic axis of sizes around `size_low` to `size_high` bytes.

octaves = log(real(size_high) / size_low) / log(2)
tick_slack = octaves < 0.01 ? 2 : 2 ** (octaves * 0.015)
set logscale x 2
set xrange [size_low / real(tick_slack):size_high * tick_slack]
set xtics ()
tick_room = (panel_right - panel_left) / 66.
if (octaves < 0.01) { set xtics add (size_text(size_low) size_low) }
if (octaves >= 0.01 && octaves < 2.5) {
    tick_step = 2. ** ceil(log(size_high * octaves * log(2) / tick_room) / log(2))
    do for [i = ceil(size_low / tick_step):floor(size_high / tick_step)] {
        set xtics add (size_text(i * tick_step) i * tick_step)
    }
}
if (octaves >= 2.5) {
    tick_step = ceil(octaves / tick_room)
    do for [i = 0:50] {
        if (i % tick_step == 0) { set xtics add (size_text(2. ** i) 2. ** i) }
        if (i % tick_step != 0) { set xtics add ("" 2. ** i 1) }
    }
}
