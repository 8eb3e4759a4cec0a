/* A library to preload into ROS nodes, which makes their wall and steady clocks follow a simulator.

   The clock is max(floor, real time + offset), from a page that all the processes share. The simulator raises the floor
   as it steps, and sets the offset so that real time takes over again once the simulator has been silent for a while.

   A timed wait is made with the real time-out that it would have if the simulator said no more. When the floor passes
   its deadline sooner, one extra thread in the process, the waker, ends it.

   The threads of DDS keep real time, so that their leases and heartbeats agree with peers that are not paced. */

#undef _FORTIFY_SOURCE
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <unistd.h>

typedef int64_t nanos;
typedef struct timespec timespec;

#define MICRO 1000L
#define MILLI 1000000L
#define SECOND 1000000000L
#define NEVER (INT64_MAX / 2)
#define SLACK MILLI  /* a deadline so soon after a tick belongs to that tick, and not to the next */
#define NUDGE SIGURG /* which does no harm to a program that has reset its handlers */

#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define REAL(name) ({ static void *next; (__typeof__(&name))(next ? next : (next = dlsym(RTLD_NEXT, #name))); })

/* ---- The shared clock ---- */

struct page {
    _Atomic nanos floor, offset;
    _Atomic nanos epoch;    /* CLOCK_REALTIME less CLOCK_MONOTONIC */
    _Atomic nanos joined;   /* the real time at which DDS last started in some process */
    _Atomic uint32_t ticks; /* a futex, on which the wakers wait */
};

static struct page *page;
static bool has_left;
static _Atomic nanos latest;
static _Atomic uintptr_t cyclone_start, cyclone_end;
static __thread bool keeps_real_time __attribute__((tls_model("initial-exec")));

static nanos nanos_of(const timespec *t) { return t->tv_sec >= NEVER / SECOND ? NEVER : t->tv_sec * SECOND + t->tv_nsec; }
static timespec timespec_of(nanos t) { return (timespec){t / SECOND, t % SECOND}; }
static bool is_valid(const timespec *t) { return t && t->tv_sec >= 0 && t->tv_nsec >= 0 && t->tv_nsec < SECOND; }
static bool is_calendar(clockid_t clock) { return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE; }

static nanos real_time(clockid_t clock) {
    timespec t;
    REAL(clock_gettime)(clock, &t);
    return nanos_of(&t);
}

static nanos shared_time(const struct page *p) {
    nanos running = real_time(CLOCK_MONOTONIC) + p->offset, floor = p->floor;
    return MAX(running, floor);
}

/* Each reading is a microsecond past the last, up to a limit, so that programs can divide by an elapsed time. */
static nanos read_clock(nanos at_least) {
    nanos shared = shared_time(page), last = latest, next;
    do next = MAX(MAX(shared, at_least), last < shared + 2 * SLACK ? last + MICRO : last);
    while (!atomic_compare_exchange_weak(&latest, &last, next));
    return next;
}

/* Cyclone DDS schedules its own threads' work from the caller's thread, by the monotonic clock. */
static bool is_paced(clockid_t clock, void *caller) {
    if (!page || has_left || keeps_real_time) return false;
    if (clock == CLOCK_MONOTONIC) return (uintptr_t)caller < cyclone_start || (uintptr_t)caller >= cyclone_end;
    return is_calendar(clock) || clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_MONOTONIC_COARSE;
}
#define PACED(clock) is_paced(clock, __builtin_return_address(0))

static nanos origin(clockid_t clock) { return is_calendar(clock) ? page->epoch : 0; }
static nanos deadline_at(clockid_t clock, const timespec *t) { return nanos_of(t) - origin(clock); }
static nanos deadline_after(nanos span) { return read_clock(0) + span; }

int clock_gettime(clockid_t clock, timespec *t) {
    if (!PACED(clock)) return REAL(clock_gettime)(clock, t);
    *t = timespec_of(read_clock(0) + origin(clock));
    return 0;
}

int gettimeofday(struct timeval *restrict t, void *restrict zone) {
    struct timeval *volatile wanted = t; /* may be null, although the header says not */
    if (zone) REAL(gettimeofday)(t, zone);
    timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (wanted) TIMESPEC_TO_TIMEVAL(wanted, &now);
    return 0;
}

time_t time(time_t *t) {
    timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return t ? *t = now.tv_sec : now.tv_sec;
}

/* ---- What the simulator calls ---- */

void bandstand_keep_real_time(void) { has_left = true; }
nanos bandstand_since_joined(struct page *p) { return real_time(CLOCK_MONOTONIC) - p->joined; }
bool bandstand_stands(struct page *p) { return shared_time(p) == p->floor; }

/* Move the clock on by `span`, and hold it there for `hold` of real time. */
void bandstand_advance(struct page *p, nanos span, nanos hold) {
    p->floor = shared_time(p) + span;
    p->offset = p->floor - real_time(CLOCK_MONOTONIC) - hold;
    p->ticks++;
    REAL(syscall)(SYS_futex, &p->ticks, FUTEX_WAKE, INT_MAX);
}

/* ---- Timed waits, and the waker ---- */

struct wait {
    nanos deadline;
    pthread_cond_t *condition; /* is ended by a broadcast, and any other wait by a signal */
    pthread_t thread;
    _Atomic bool is_due;
    sigset_t mask;
    struct wait *next;
};

static struct wait *waits;
static pthread_mutex_t waits_lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_waker;
static _Atomic uint32_t departures; /* a futex, which counts the due waits that have ended */

/* Return the earliest deadline, or zero if a wait is due. Its thread may not have blocked yet, so it is nudged until it
   has left. */
static nanos nudge_due_waits(nanos now) {
    nanos earliest = NEVER;
    pthread_mutex_lock(&waits_lock);
    for (struct wait *w = waits; w; w = w->next) {
        earliest = MIN(earliest, w->deadline);
        if (!w->is_due && w->deadline > now) continue;
        earliest = 0;
        w->is_due = true;
        w->condition ? pthread_cond_broadcast(w->condition) : pthread_kill(w->thread, NUDGE);
    }
    pthread_mutex_unlock(&waits_lock);
    return earliest;
}

static void *run_waker(void *shared) {
    struct page *p = shared;
    keeps_real_time = true;
    for (uint32_t seen = p->ticks;;) {
        uint32_t ticks = p->ticks, departed = departures;
        bool is_tick = ticks != seen;
        seen = ticks;
        nanos earliest = nudge_due_waits(shared_time(p) + (is_tick ? SLACK : 0));
        timespec end = timespec_of(MAX(earliest - p->offset, 0)); /* the simulator may have let go sooner than it said */
        if (!earliest)
            REAL(syscall)(SYS_futex, &departures, FUTEX_WAIT_PRIVATE, departed, &(timespec){0, MILLI});
        else
            REAL(syscall)(SYS_futex, &p->ticks, FUTEX_WAIT_BITSET, ticks, &end, NULL, FUTEX_BITSET_MATCH_ANY);
    }
    return NULL;
}

static void on_nudge(int number) { (void)number; }

static void start_waker(void) {
    struct sigaction action;
    sigaction(NUDGE, NULL, &action);
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
        sigaction(NUDGE, &(struct sigaction){.sa_handler = on_nudge, .sa_flags = SA_RESTART}, NULL);
    sigset_t all, before; /* so that the program's signals go to its own threads */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t waker;
    has_waker = REAL(pthread_create)(&waker, NULL, run_waker, page) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* The holder keeps real time, so that a signal handler which sleeps does not ask for the lock again. */
static void lock_waits(void) { keeps_real_time = true, pthread_mutex_lock(&waits_lock); }
static void unlock_waits(void) { pthread_mutex_unlock(&waits_lock), keeps_real_time = false; }

static void begin_wait(struct wait *w) {
    lock_waits();
    if (!has_waker) start_waker();
    w->next = waits;
    waits = w;
    unlock_waits();
    if (w->condition) return;
    sigset_t nudge;
    sigemptyset(&nudge);
    sigaddset(&nudge, NUDGE);
    pthread_sigmask(SIG_UNBLOCK, &nudge, &w->mask);
}

static void end_wait(struct wait *w) {
    int error = errno;
    lock_waits();
    struct wait **link = &waits;
    while (*link && *link != w) link = &(*link)->next;
    if (*link) *link = w->next;
    unlock_waits();
    if (!w->condition) pthread_sigmask(SIG_SETMASK, &w->mask, NULL); /* which also takes in a late nudge */
    if (w->is_due) {
        departures++;
        REAL(syscall)(SYS_futex, &departures, FUTEX_WAKE_PRIVATE, 1);
    }
    errno = error;
}

/* Declare `w`, which the waker knows until the block is left, even if the thread is cancelled. */
#define WAIT(until, on)                                                                                         \
    struct wait w __attribute__((cleanup(end_wait))) = {.deadline = until, .condition = on, .thread = pthread_self()}; \
    begin_wait(&w)

static bool is_over(struct wait *w) { return read_clock(w->is_due ? w->deadline : 0) >= w->deadline; }

/* The real time at which the wait would be over if the simulator said no more, and the real time until then. */
static nanos real_end(struct wait *w) { return is_over(w) ? 0 : MAX(w->deadline - page->offset, 0); }
static nanos real_span(struct wait *w) {
    nanos span = real_end(w) - real_time(CLOCK_MONOTONIC);
    return MAX(span, 0);
}
static const timespec *store(timespec *t, nanos value) { return *t = timespec_of(value), t; }
#define REAL_END store(&(timespec){0}, real_end(&w))
#define REAL_SPAN store(&(timespec){0}, real_span(&w))

/* Make a call that fails with ETIMEDOUT, until it has another outcome or the deadline has come. */
#define CALL_UNTIL(until, call)                                                  \
    ({                                                                           \
        WAIT(until, NULL);                                                       \
        long outcome;                                                            \
        while ((outcome = (call)) < 0 && errno == ETIMEDOUT && !is_over(&w)) {}  \
        if (outcome < 0 && errno == EINTR && w.is_due && is_over(&w)) errno = ETIMEDOUT; \
        outcome;                                                                 \
    })

/* The same for a call that returns zero at its time-out. */
#define POLL_FOR(span, call)                                                               \
    ({                                                                                     \
        int ready = CALL_UNTIL(deadline_after(span), (call) ?: (errno = ETIMEDOUT, -1));   \
        ready < 0 && errno == ETIMEDOUT ? 0 : ready;                                       \
    })

/* ---- Condition variables, semaphores and futexes ---- */

static int wait_on_condition(pthread_cond_t *condition, pthread_mutex_t *mutex, nanos deadline) {
    WAIT(deadline, condition);
    int error = REAL(pthread_cond_clockwait)(condition, mutex, CLOCK_MONOTONIC, REAL_END);
    if (error == ETIMEDOUT || (!error && w.is_due)) return is_over(&w) ? ETIMEDOUT : 0; /* callers expect spurious ends */
    return error;
}

int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock, const timespec *t) {
    if (!PACED(clock) || !is_valid(t)) return REAL(pthread_cond_clockwait)(condition, mutex, clock, t);
    return wait_on_condition(condition, mutex, deadline_at(clock, t));
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const timespec *t) {
    clockid_t clock = condition->__data.__wrefs & 2 ? CLOCK_MONOTONIC : CLOCK_REALTIME; /* glibc has no getter */
    if (!PACED(clock) || !is_valid(t)) return REAL(pthread_cond_clockwait)(condition, mutex, clock, t);
    return wait_on_condition(condition, mutex, deadline_at(clock, t));
}

int sem_clockwait(sem_t *semaphore, clockid_t clock, const timespec *t) {
    if (!PACED(clock) || !is_valid(t)) return REAL(sem_clockwait)(semaphore, clock, t);
    return CALL_UNTIL(deadline_at(clock, t), REAL(sem_clockwait)(semaphore, CLOCK_MONOTONIC, REAL_END));
}

int sem_timedwait(sem_t *semaphore, const timespec *t) { return sem_clockwait(semaphore, CLOCK_REALTIME, t); }

/* C++'s futures and semaphores, and Rust's locks, wait on a futex through this. */
long syscall(long number, ...) {
    long a[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++) a[i] = va_arg(arguments, long);
    va_end(arguments);
    int command = a[1] & FUTEX_CMD_MASK;
    clockid_t clock = a[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    const timespec *t = (const timespec *)a[3];
    if (number != SYS_futex || (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) || !PACED(clock) || !is_valid(t))
        return REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    bool is_span = command == FUTEX_WAIT;
    long operation = (a[1] & FUTEX_PRIVATE_FLAG) | FUTEX_WAIT_BITSET, bits = is_span ? FUTEX_BITSET_MATCH_ANY : a[5];
    return CALL_UNTIL(is_span ? deadline_after(nanos_of(t)) : deadline_at(clock, t),
                      REAL(syscall)(SYS_futex, a[0], operation, a[2], REAL_END, NULL, bits));
}

/* ---- Sleeps ---- */

int clock_nanosleep(clockid_t clock, int flags, const timespec *t, timespec *left) {
    if (!PACED(clock) || !is_valid(t)) return REAL(clock_nanosleep)(clock, flags, t, left);
    nanos deadline = flags & TIMER_ABSTIME ? deadline_at(clock, t) : deadline_after(nanos_of(t));
    CALL_UNTIL(deadline, (errno = REAL(clock_nanosleep)(CLOCK_MONOTONIC, TIMER_ABSTIME, REAL_END, NULL) ?: ETIMEDOUT, -1));
    if (errno == ETIMEDOUT) return 0;
    nanos remaining = deadline - read_clock(0);
    if (left && !(flags & TIMER_ABSTIME)) *left = timespec_of(MAX(remaining, 0));
    return errno;
}

int nanosleep(const timespec *t, timespec *left) {
    int error = clock_nanosleep(CLOCK_REALTIME, 0, t, left);
    return error ? (errno = error, -1) : 0;
}

int usleep(useconds_t span) { return nanosleep(store(&(timespec){0}, span * MICRO), NULL); }

unsigned sleep(unsigned seconds) {
    timespec t = {seconds, 0};
    return nanosleep(&t, &t) ? t.tv_sec : 0;
}

/* ---- Waits for files. One that brings a signal mask must still let the nudge through. ---- */

static const sigset_t *without_nudge(sigset_t *copy, const sigset_t *mask) {
    return mask ? (*copy = *mask, sigdelset(copy, NUDGE), copy) : NULL;
}
#define WITHOUT_NUDGE(mask) without_nudge(&(sigset_t){0}, mask)
#define IS_PACED_SPAN(t) (PACED(CLOCK_REALTIME) && is_valid(t) && nanos_of(t))

int ppoll(struct pollfd *files, nfds_t count, const timespec *t, const sigset_t *mask) {
    if (!IS_PACED_SPAN(t)) return REAL(ppoll)(files, count, t, mask);
    return POLL_FOR(nanos_of(t), REAL(ppoll)(files, count, REAL_SPAN, WITHOUT_NUDGE(mask)));
}

int poll(struct pollfd *files, nfds_t count, int milliseconds) {
    return ppoll(files, count, milliseconds < 0 ? NULL : store(&(timespec){0}, milliseconds * MILLI), NULL);
}

int epoll_pwait(int file, struct epoll_event *events, int most, int milliseconds, const sigset_t *mask) {
    if (!PACED(CLOCK_REALTIME) || milliseconds <= 0) return REAL(epoll_pwait)(file, events, most, milliseconds, mask);
    return POLL_FOR(milliseconds * MILLI,
                    REAL(epoll_pwait)(file, events, most, (MIN(real_span(&w), 1000 * SECOND) + MILLI - 1) / MILLI, WITHOUT_NUDGE(mask)));
}

int epoll_wait(int file, struct epoll_event *events, int most, int milliseconds) {
    return epoll_pwait(file, events, most, milliseconds, NULL);
}

int pselect(int count, fd_set *reading, fd_set *writing, fd_set *failing, const timespec *t, const sigset_t *mask) {
    if (!IS_PACED_SPAN(t) || count < 0 || count > FD_SETSIZE) return REAL(pselect)(count, reading, writing, failing, t, mask);
    fd_set *sets[] = {reading, writing, failing}, asked[3];
    size_t size = (count + NFDBITS - 1) / NFDBITS * sizeof(fd_mask);
    for (int i = 0; i < 3; i++)
        if (sets[i]) memcpy(&asked[i], sets[i], size);
    int found = POLL_FOR(nanos_of(t), ({
        for (int i = 0; i < 3; i++) /* an earlier round has cleared them */
            if (sets[i]) memcpy(sets[i], &asked[i], size);
        REAL(pselect)(count, reading, writing, failing, REAL_SPAN, WITHOUT_NUDGE(mask));
    }));
    for (int i = 0; i < 3; i++)
        if (sets[i] && !found) memset(sets[i], 0, size);
    return found;
}

int select(int count, fd_set *reading, fd_set *writing, fd_set *failing, struct timeval *t) {
    if (!PACED(CLOCK_REALTIME) || !t || t->tv_sec < 0 || t->tv_usec < 0) return REAL(select)(count, reading, writing, failing, t);
    timespec span = {t->tv_sec + t->tv_usec / 1000000, t->tv_usec % 1000000 * MICRO};
    nanos deadline = deadline_after(nanos_of(&span));
    int found = pselect(count, reading, writing, failing, &span, NULL);
    nanos remaining = deadline - read_clock(0);
    span = timespec_of(MAX(remaining, 0));
    TIMESPEC_TO_TIMEVAL(t, &span);
    return found;
}

/* ---- Waits that the waker cannot end. They last as long in real time as they were meant to on the paced clock. ---- */

static const timespec *in_real_time(timespec *copy, clockid_t clock, const timespec *t) {
    if (!is_valid(t)) return t;
    nanos span = deadline_at(clock, t) - read_clock(0);
    return store(copy, real_time(clock) + MAX(span, 0));
}
#define IN_REAL_TIME(clock, t) (PACED(clock) ? in_real_time(&(timespec){0}, clock, t) : t)

#define TIMED_LOCK(timed, clocked, type)                                                                                    \
    int timed(type *lock, const timespec *t) { return REAL(clocked)(lock, CLOCK_REALTIME, IN_REAL_TIME(CLOCK_REALTIME, t)); } \
    int clocked(type *lock, clockid_t clock, const timespec *t) { return REAL(clocked)(lock, clock, IN_REAL_TIME(clock, t)); }

TIMED_LOCK(pthread_mutex_timedlock, pthread_mutex_clocklock, pthread_mutex_t)
TIMED_LOCK(pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock, pthread_rwlock_t)
TIMED_LOCK(pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock, pthread_rwlock_t)

int timerfd_settime(int file, int flags, const struct itimerspec *wanted, struct itimerspec *before) {
    struct itimerspec setting = *wanted;
    if (PACED(CLOCK_REALTIME) && flags & TFD_TIMER_ABSTIME && nanos_of(&setting.it_value)) {
        clockid_t clock = nanos_of(&setting.it_value) > page->epoch ? CLOCK_REALTIME : CLOCK_MONOTONIC;
        in_real_time(&setting.it_value, clock, &wanted->it_value);
    }
    return REAL(timerfd_settime)(file, flags, &setting, before);
}

/* ---- Telling the threads of DDS from the node's own ---- */

/* Stop at the library of DDS that holds any of the null-ended `callers`. */
static int holds_dds_caller(struct dl_phdr_info *library, size_t size, void *callers) {
    (void)size;
    const char *name = library->dlpi_name;
    bool is_cyclone = strstr(name, "/libddsc");
    if (!is_cyclone && !strstr(name, "/libfastrtps") && !strstr(name, "/libfastdds")) return 0;
    for (const ElfW(Phdr) *part = library->dlpi_phdr; part < library->dlpi_phdr + library->dlpi_phnum; part++) {
        uintptr_t start = library->dlpi_addr + part->p_vaddr, end = start + part->p_memsz;
        for (void **caller = callers; *caller && part->p_type == PT_LOAD; caller++) {
            if ((uintptr_t)*caller < start || (uintptr_t)*caller >= end) continue;
            if (is_cyclone) {
                cyclone_start = start;
                cyclone_end = end;
            }
            return 1;
        }
    }
    return 0;
}

struct start {
    void *(*routine)(void *), *argument;
};

static void *start_in_real_time(void *allocated) {
    struct start start = *(struct start *)allocated;
    free(allocated);
    keeps_real_time = true;
    return start.routine(start.argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *), void *argument) {
    void *callers[6] = {0}; /* enough to see past std::thread */
    if (page) backtrace(callers, 5);
    struct start *start;
    if (!page || !dl_iterate_phdr(holds_dds_caller, callers) || !(start = malloc(sizeof *start)))
        return REAL(pthread_create)(thread, attributes, routine, argument);
    page->joined = real_time(CLOCK_MONOTONIC);
    *start = (struct start){routine, argument};
    int error = REAL(pthread_create)(thread, attributes, start_in_real_time, start);
    if (error) free(start);
    return error;
}

/* ---- Starting ---- */

static void forget_other_threads(void) {
    waits = NULL, has_waker = false;
    pthread_mutex_init(&waits_lock, NULL);
}

/* A process that starts after the page's owner has ended finds no page, and keeps real time. */
__attribute__((constructor)) static void open_page(void) {
    const char *path = getenv("BANDSTAND_NODE_CLOCK");
    char name[64] = "";
    if (!path || readlink(path, name, sizeof name - 1) < 0 || !strstr(name, "memfd:bandstand-node-clock")) return;
    int file = open(path, O_RDWR | O_CLOEXEC);
    struct page *shared = mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (shared == MAP_FAILED) return;
    nanos unset = 0;
    atomic_compare_exchange_strong(&shared->epoch, &unset, real_time(CLOCK_REALTIME) - real_time(CLOCK_MONOTONIC));
    pthread_atfork(NULL, NULL, forget_other_threads);
    page = shared;
}
