/* Keeps what is measured of each launch of a step over many steps, and makes the picture. Pure. */
#pragma once

#include "footprint.h"
#include "picture.h"

enum { LEDGER_MOST_PARTS = 24, LEDGER_EXTENTS = 3, LEDGER_MOST_ROUNDS = 6, LEDGER_NO_WORD = -1 };
enum ledger_timing { TIMING_IN_STEP, TIMING_COLD, TIMING_WARM, TIMINGS };

/* Memory that a launch may touch. It follows an argument, since buffers can change places. */
struct ledger_part {
    int word;        /* among the launch's arguments; LEDGER_NO_WORD if the origin is fixed */
    uint64_t origin; /* as last seen */
    uint64_t room;   /* from there to the end of its allocation, or of the array that was named */
    struct extent extents[LEDGER_EXTENTS], extent; /* each sample, and what they agree on */
    /* Once its extent is known, it is found by this word, which points so far behind its origin.
     * Of joined parts that is the long one's, since a short one may only be a passing neighbour. */
    struct ledger_guide {
        int word;
        uint64_t offset;
    } guide;
    struct strip_tally resident;
    bool is_written;
};

struct ledger_entry {
    uint64_t key, grid, blocks, place;
    enum picture_work work;
    uint32_t name, graph;
    bool is_in_graph, has_varied, is_scanned;
    uint32_t runs, extent_count, last_pass;
    struct ledger_rounds {
        double sum_ns, values_ns[LEDGER_MOST_ROUNDS];
        uint32_t summed, count;
    } rounds[TIMINGS];
    uint64_t loaded_bytes;
    size_t part_count;
    struct ledger_part parts[LEDGER_MOST_PARTS];
};

enum { LEDGER_TABLE = 4 * PICTURE_MOST_LAUNCHES };

/* A zeroed one is empty. Only the part that is used takes memory. */
struct ledger {
    bool has_no_steps;
    uint32_t counted_steps; /* in which `runs` were counted */
    uint64_t step, place, blocks, last_name;
    size_t count, name_bytes;
    uint16_t by_key[LEDGER_TABLE]; /* places in `entries`, from 1 */
    struct ledger_name {
        uint64_t hash, step;
        uint32_t at, occurrences;
    } by_name[LEDGER_TABLE];
    size_t name_count;
    char names[PICTURE_NAME_BYTES];
    struct ledger_entry entries[PICTURE_MOST_LAUNCHES];
};

void ledger_begin_step(struct ledger *ledger);
/* The entry of the step's next launch. */
struct ledger_entry *ledger_enter(struct ledger *ledger, enum picture_work work, const char *name,
                                  const unsigned grid[3]);
/* Whether some launches come in only some steps, or change their grids. */
bool ledger_steps_vary(const struct ledger *ledger);

/* How long the GPU works in a step, roughly. NAN if a launch has no time. */
double ledger_busy_ns(const struct ledger *ledger, double overhead_ns);

void ledger_add_time(struct ledger_entry *entry, enum ledger_timing timing, double ns);
/* The times since the last call become one value for each entry. */
void ledger_end_round(struct ledger *ledger);

/* Of too many origins, those are left out that lie closest behind another. Sorts them. */
void ledger_set_parts(struct ledger_entry *entry, struct ledger_part *parts, size_t count);
/* Call it once each part has its next sample in `extents`. */
void ledger_count_extents(struct ledger_entry *entry);

struct ledger_controls {
    struct delay_classifier classifier;
    double overhead_ns[2]; /* of a stamp in a stream, and in a graph */
    /* Without marks, only what a launch touched last can be found. This much is sure to be. */
    uint64_t surely_found_bytes;
};

/* Fills the picture's launches, uses and names, and tells whether its steps vary. */
void ledger_draw(const struct ledger *ledger, const struct ledger_controls *controls,
                 struct picture *picture);
