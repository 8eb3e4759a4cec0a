// Waits for an hour in the way that its argument names, and prints the seconds that three clocks say have passed.
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <future>
#include <string>
#include <thread>

using namespace std::chrono;

static bool times_out(const std::string &way) {
    std::mutex mutex;
    std::unique_lock<std::mutex> lock(mutex);
    std::condition_variable condition;
    std::promise<void> promise;
    auto never = [] { return false; };
    if (way == "steady-condition") return !condition.wait_for(lock, 1h, never);
    if (way == "system-condition") return !condition.wait_until(lock, system_clock::now() + 1h, never);
    if (way == "steady-future") return promise.get_future().wait_for(1h) == std::future_status::timeout;
    if (way == "system-future") return promise.get_future().wait_until(system_clock::now() + 1h) == std::future_status::timeout;
    if (way == "sleep") return sleep(3600) == 0;
    if (way == "poll") return poll(nullptr, 0, 3600000) == 0;
    epoll_event event;
    if (way == "epoll") return epoll_wait(epoll_create1(0), &event, 1, 3600000) == 0;
    timeval hour{3600, 0};
    if (way == "select") return select(0, nullptr, nullptr, nullptr, &hour) == 0;
    if (way == "semaphore") {
        sem_t semaphore;
        sem_init(&semaphore, 0, 0);
        timespec end;
        clock_gettime(CLOCK_REALTIME, &end);
        end.tv_sec += 3600;
        return sem_timedwait(&semaphore, &end) < 0 && errno == ETIMEDOUT;
    }
    if (way == "signals-blocked") {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, nullptr);
        return usleep(3600000000u) == 0;
    }
    if (way == "forked") {
        int status = 1;
        if (usleep(1), !fork()) _exit(sleep(3600));
        return wait(&status), status == 0;
    }
    return false;
}

int main(int, char **words) {
    auto steady = steady_clock::now();
    auto system = system_clock::now();
    time_t calendar = time(nullptr);
    std::puts("waiting");
    std::fflush(stdout);
    if (!times_out(words[1])) return 1;
    std::printf("%f %f %ld\n", duration<double>(steady_clock::now() - steady).count(),
                duration<double>(system_clock::now() - system).count(), time(nullptr) - calendar);
}
