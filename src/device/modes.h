/* The load and store operators. One entry gives a mode its name, its help and its kernels. */
#pragma once

enum operator_trait {
    FILLS_L1 = 1,      /* its lines may be served from L1 */
    EVICTED_FIRST = 2, /* its lines may leave L2 before ordinary ones */
    EVICTED_LAST = 4,
    RANKS_L2 = EVICTED_FIRST | EVICTED_LAST,
    COPIES = 8, /* it copies its node to shared memory */
};

/* The least that a copy moves, and what its length and addresses must be multiples of. */
enum { COPY_GRAIN_BYTES = 16, COPY_MAX_BYTES = 256 << 10 };

/* Each entry is X(symbol, name, PTX qualifiers, L2 policy, least compute capability, traits).
 *
 * The chase kernels of these three come from src/chase.cu, whose load has no qualifier: the -dlcm
 * flag of each build chooses it. */
#define BUILT_LOADS(X)                                                                             \
    X(ca, "ca", ".ca", NONE, 0, FILLS_L1)                                                          \
    X(cg, "cg", ".cg", NONE, 0, 0)                                                                 \
    X(plain, "plain", "", NONE, 0, FILLS_L1)

#define EXPLICIT_LOADS(X)                                                                          \
    X(cs, "cs", ".cs", NONE, 0, FILLS_L1 | EVICTED_FIRST)                                          \
    X(lu, "lu", ".lu", NONE, 0, FILLS_L1 | EVICTED_FIRST)                                          \
    X(cv, "cv", ".cv", NONE, 0, 0)                                                                 \
    X(nc, "nc", ".nc", NONE, 0, FILLS_L1)                                                          \
    X(no_allocate, "no-allocate", ".L1::no_allocate", NONE, 70, FILLS_L1 | EVICTED_FIRST)          \
    X(evict_first, "evict-first", ".L2::cache_hint", FIRST, 80, FILLS_L1 | EVICTED_FIRST)          \
    X(evict_last, "evict-last", ".L2::cache_hint", LAST, 80, FILLS_L1 | EVICTED_LAST)

#define LOADS(X) BUILT_LOADS(X) EXPLICIT_LOADS(X)

#define COPY_HOPS(X)                                                                               \
    X(cp_async_ca, "cp-async-ca", "", NONE, 80, COPIES | FILLS_L1)                                 \
    X(cp_async_cg, "cp-async-cg", "", NONE, 80, COPIES)                                            \
    X(bulk, "bulk", "", NONE, 90, COPIES)

/* Hops that are not one plain load of a pointer. They can be chased, but not streamed. */
#define OTHER_HOPS(X)                                                                              \
    X(atomic, "atomic", "", NONE, 0, 0)                                                            \
    X(cas, "cas", "", NONE, 0, 0)                                                                  \
    X(acquire, "acquire", "", NONE, 70, 0)                                                         \
    COPY_HOPS(X)                                                                                   \
    X(index_ca, "index-ca", "", NONE, 0, FILLS_L1)                                                 \
    X(index_cg, "index-cg", "", NONE, 0, 0)

#define STORES(X)                                                                                  \
    X(st, "st", "", NONE, 0, 0)                                                                    \
    X(st_cg, "st.cg", ".cg", NONE, 0, 0)                                                           \
    X(st_cs, "st.cs", ".cs", NONE, 0, EVICTED_FIRST)                                               \
    X(st_wt, "st.wt", ".wt", NONE, 0, 0)                                                           \
    X(st_evict_first, "st.evict-first", ".L2::cache_hint", FIRST, 80, EVICTED_FIRST)

#define MODE_ENUMERATOR(symbol, ...) MODE_##symbol,
enum mode {
    LOADS(MODE_ENUMERATOR) OTHER_HOPS(MODE_ENUMERATOR) STORES(MODE_ENUMERATOR) MODE_COUNT,
    MODE_LOADS_END = MODE_atomic,     /* the loads come before this */
    MODE_CHOICES_END = MODE_index_ca, /* and what --mode offers, before this */
    MODE_STORES_BEGIN = MODE_st,
};

struct mode_info {
    const char *name;
    int least_capability; /* 80 for sm_80 */
    int traits;
};

extern const struct mode_info mode_infos[MODE_COUNT];
/* The words that complete the sentence "A hop in mode NAME ..."; NULL if a hop is just the load of
 * a pointer. */
const char *mode_hop(enum mode mode);
enum mode mode_find(const char *name); /* MODE_COUNT if there is none */
