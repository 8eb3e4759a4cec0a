// Steps a gz-sim server for servers.py, since a blocking request from a Python process that also subscribes times out.
// It reads these lines, and ends each answer with "OK":
//   step STEPS
//   lock SECONDS
#include <gz/msgs/boolean.pb.h>
#include <gz/msgs/clock.pb.h>
#include <gz/msgs/world_control.pb.h>

#include <gz/transport/Node.hh>
#include <iostream>

#include "single_steps.hh"

static std::atomic<long> nanoseconds{-1};

static void onClock(const gz::msgs::Clock &clock) {
  nanoseconds = clock.sim().sec() * 1000000000L + clock.sim().nsec();
}

int main() {
  gz::transport::Node node;
  auto step = [&](int steps) {
    gz::msgs::WorldControl request;
    request.set_pause(true);
    request.set_multi_step(steps);
    gz::msgs::Boolean reply;
    bool accepted;
    if (!node.Request("/world/default/control", request, 20000, reply, accepted))
      std::cerr << "the request for steps timed out\n";
  };
  std::string word;
  double amount;
  while (std::cin >> word >> amount) {
    if (word == "step") {
      step(amount);
    } else if (word == "lock") {
      node.Subscribe("/world/default/clock", onClock);
      std::cout << timeSingleSteps(amount, nanoseconds, step) << "\n";
    }
    std::cout << "OK" << std::endl;
  }
  _exit(0);
}
