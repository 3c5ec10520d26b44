# Makes x a logarithmic axis of sizes around `size_low` to `size_high` bytes.

octaves = log(real(size_high) / size_low) / log(2)
slack = octaves < 0.01 ? 2 : 2 ** (octaves * 0.015)
set logscale x 2
set xrange [size_low / real(slack):size_high * slack]
set xtics ()
room = (panel_right - panel_left) / 66.
if (octaves < 0.01) { set xtics add (size_text(size_low) size_low) }
if (octaves >= 0.01 && octaves < 2.5) {
    step = 2. ** ceil(log(size_high * octaves * log(2) / room) / log(2))
    do for [i = ceil(size_low / step):floor(size_high / step)] {
        set xtics add (size_text(i * step) i * step)
    }
}
if (octaves >= 2.5) {
    step = ceil(octaves / room)
    do for [i = 0:50] {
        if (i % step == 0) { set xtics add (size_text(2. ** i) 2. ** i) }
        if (i % step != 0) { set xtics add ("" 2. ** i 1) }
    }
}
