/* Finds the repeating step in a program's launches, and notices when it ends. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A launch is known by a token: the kernel or graph in the high half, and its grid in the low. */
#define STEP_NO_KERNEL                                                                             \
    ((uint64_t)1 << 32) /* added for copies and the like, which alone are no step */
#define STEP_KERNEL_ONLY 0xFFFFFFFF00000000
uint64_t step_token(const void *kernel, const unsigned grid[3]);
uint64_t step_mix(uint64_t bits);          /* a hash */
uint64_t step_hash_text(const char *text); /* never 0 */

enum { STEP_HISTORY = 1 << 16, STEP_SET_BITS = 1 << 17 };

/* The latest launches. Set `count` to 0 to empty it. */
struct step_history {
    uint64_t count;
    double first_ns;
    struct {
        uint64_t token;
        double ns;
    } ring[STEP_HISTORY];
};

void step_history_add(struct step_history *history, uint64_t token, double now_ns);

struct step {
    uint64_t launches;
    /* After this many the launches repeat exactly. It is more than `launches` where the program
     * does something else now and then, such as a test of convergence. */
    uint64_t cycle_launches;
    uint64_t token_mask; /* leaves the grids out if they may change from step to step */
    bool is_exact; /* the launches keep their order, so each is known by the one before it too */
    uint64_t known[STEP_SET_BITS / 64];
    uint64_t last_token;
    uint64_t run;      /* launches of the step since the last other one */
    double strange_ns; /* when that came */
};

/* Looks at the launches of at least the last `least_ns`, and at more if those do not repeat. A step
 * that has no exact cycle counts only with `allows_odd`, since it may hold the end of a set-up. */
bool step_find(const struct step_history *history, double least_ns, bool allows_odd,
               struct step *step);

/* True if the launch is of the step. */
bool step_note_launch(struct step *step, uint64_t token, double now_ns);
void step_interrupt(struct step *step, double now_ns);
/* Whether nothing else has come for two steps, and for `least_ns`. */
bool step_is_back(const struct step *step, double now_ns, double least_ns);
