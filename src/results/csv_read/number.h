/* Numbers as spreadsheets of any locale write them. */
#pragma once

#include <stdbool.h>

enum decimal_mark { MARK_NONE = 0, MARK_POINT = 1, MARK_COMMA = 2 };

struct number {
    double value; /* NAN for an empty cell, also one that says NA or NaN */
    int decimals;
    enum decimal_mark mark; /* the decimal mark that this spelling shows or implies */
    bool is_ambiguous;      /* as 1,234: `value` takes `mark` as decimal, but it may group digits */
    double unit_bytes;      /* of a size such as 4K, which `value` leaves out; else 0 */
};

bool number_read(const char *text, struct number *number);
/* Whether the text is a word that R, pandas or a spreadsheet writes for "no value". */
bool number_is_missing(const char *text);
