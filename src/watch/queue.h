/* The work that a program has queued in one context, and a safe way to wait for it.
 *
 * CUDA changes the set-aside only once the whole context is idle, and holds up every thread until
 * then. Queued work may itself be waiting for the host, so that could hang the program. A wait here
 * goes on only while markers, which are events between the program's launches, show progress. */
#pragma once

#include "launch.h"

enum { QUEUE_MOST_STREAMS = 256, QUEUE_MOST_MARKERS = 2048 };

struct queue {
    CUcontext context;
    uint64_t id;            /* the context's, which unlike its handle is never reused */
    CUstream kernel_stream; /* where the latest kernel went, and so where ours go */
    CUstream main_stream;   /* leads the others by `lead` of the kernels that were counted */
    uint64_t lead, counted;
    struct queue_stream {
        CUstream handle;
        bool is_doubted; /* it may hold work that never ends, and no marker follows that yet */
    } streams[QUEUE_MOST_STREAMS]; /* those that have had work since they were last seen idle */
    size_t stream_count;
    bool has_lost_track; /* of some work, for want of a marker */
    CUevent markers[QUEUE_MOST_MARKERS], spares[QUEUE_MOST_MARKERS];
    size_t spare_count;
    uint64_t marked, passed; /* how many markers were recorded, and how many the GPU has reached */
    double marked_ns[2];     /* when the latest two were recorded */
    bool is_quick, has_seen_capture;
    uint64_t fence; /* nothing is waited for until `passed` has come to this */
    uint64_t host_waits, host_waits_fenced, host_waits_done;
    uint32_t spacing, unmarked; /* in launches */
    double next_poll_ns, vain_until_ns;
};

/* That of the thread's context. NULL if it has none, or if the program has too many. */
struct queue *queue_current(void);
/* A queue whose context is `destroyed`, or has ended by a reset; NULL if there is none. */
struct queue *queue_find_ended(CUcontext destroyed);
void queue_forget(struct queue *queue);
void queue_forget_all(void); /* when nothing watches any more, and so streams may go unseen */

/* Asking about a stream is the one call that never disturbs a capture. */
bool queue_is_capturing(CUstream stream);
void queue_note_stream(struct queue *queue, CUstream stream);
void queue_note_capture(struct queue *queue, CUstream stream); /* which begins, or is under way */
bool queue_may_be_capturing(struct queue *queue);              /* as far as it has been told */
/* Call it just before the launch. Without `may_be_drained` it records no marker. */
void queue_note_launch(const struct program_launch *launch, bool may_be_drained);
uint32_t queue_launches_before_marker(const struct queue *queue); /* at most, during a nap */
void queue_note_past_launch(const struct program_launch *launch); /* whose stream is noted */
void queue_note_destroyed(CUstream stream);
void queue_count_kernels(struct queue *queue, CUstream stream, uint32_t kernels);
/* The stream of most of the kernels that were counted, if one clearly is and can take ours now. */
CUstream queue_main_stream(const struct queue *queue, CUstream otherwise);
bool queue_is_main_stream_idle(const struct queue *queue); /* or else that of the latest kernel */

/* Nothing is known of the work queued so far, so it is never waited for. */
void queue_doubt(struct queue *queue);
/* True once the context is idle. It waits for that where it safely can; otherwise try again at a
 * later launch. `next` is the launch that is being held up; NULL if a better place cannot be
 * waited for, as when other work is about to run. */
bool queue_drain(struct queue *queue, const struct program_launch *next);
/* Likewise, but it also waits for doubted work, where the program would otherwise fail. */
bool queue_insist(struct queue *queue);
/* How long a wait may go on without progress. */
double queue_patience_ns(bool may_wait_for_host);
void queue_release_markers(void); /* of every queue */

/* These need no lock. A call that is under way may queue work that no stream shows yet, and a
 * thread that is held up may be the one that the queued work is waiting for. */
void queue_count_calls_under_way(int change);
void queue_count_threads_held(int change);
/* While a free is under way, the driver may still call its memory readable. */
void queue_count_frees_under_way(int change);
bool queue_is_free_under_way(void);
