// The loop by which both clients time single steps.
#pragma once

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <string>

// Takes one step after another for so many wall seconds, each confirmed by a later `simTime`, which another thread
// sets and which is negative until then. Returns the line "L STEPS SECONDS".
template <typename Step>
std::string timeSingleSteps(double seconds, const std::atomic<long> &simTime, Step step) {
  while (simTime < 0) usleep(1000);
  const auto start = std::chrono::steady_clock::now();
  auto elapsed = [&] { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(); };
  long steps = 0;
  for (; elapsed() < seconds; steps++) {
    const long before = simTime;
    step(1);
    while (simTime <= before && elapsed() < seconds + 5) usleep(20);
  }
  return "L " + std::to_string(steps) + " " + std::to_string(elapsed());
}
