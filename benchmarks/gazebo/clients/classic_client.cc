// Drives a Gazebo Classic server for servers.py, since Classic has no Python bindings.
// It reads these lines, and ends each answer with "OK":
//   step STEPS
//   lock SECONDS
//   sub TOPIC
//   drive MODEL SPEED TURN_RATE
//   joint MODEL JOINT P D TARGET MAX_EFFORT
//   poses                                      answers "P NAME X Y Z" for each model and link
// Whenever the server publishes statistics, it writes "S STEPS" and the count of messages on each topic.
#include <ignition/msgs/joint_cmd.pb.h>

#include <deque>
#include <gazebo/msgs/msgs.hh>
#include <gazebo/transport/transport.hh>
#include <ignition/transport/Node.hh>
#include <iostream>
#include <mutex>

#include "single_steps.hh"

using namespace gazebo;

struct Counter {
  std::atomic<long> messages{0};
  void onMessage(const std::string &) { messages++; }
};

static std::mutex mutex;  // of the output and the counters
static std::deque<Counter> counters;
static std::atomic<long> milliseconds{-1};

static void say(const std::string &line) {
  std::lock_guard lock(mutex);
  std::cout << line << std::endl;
}

static void onStatistics(ConstWorldStatisticsPtr &statistics) {
  std::lock_guard lock(mutex);
  std::cout << "S " << statistics->iterations();
  for (auto &counter : counters) std::cout << " " << counter.messages;
  std::cout << std::endl;
}

static void onPoses(ConstPosesStampedPtr &poses) {
  milliseconds = poses->time().sec() * 1000L + (poses->time().nsec() + 500000) / 1000000;
}

static Counter *newCounter() {
  std::lock_guard lock(mutex);
  return &counters.emplace_back();
}

template <typename Body>
static void sayPosition(const Body &body) {
  const auto &at = body.pose().position();
  say("P " + body.name() + " " + std::to_string(at.x()) + " " + std::to_string(at.y()) + " " + std::to_string(at.z()));
}

// Classic 11 takes joint commands over ign-transport. The publisher is kept, so all must be for one model.
static void commandJoint() {
  std::string model, joint;
  double p, d, target, maxEffort;
  std::cin >> model >> joint >> p >> d >> target >> maxEffort;
  static ignition::transport::Node node;
  static auto publisher = node.Advertise<ignition::msgs::JointCmd>("/" + model + "/joint_cmd");
  while (!publisher.HasConnections()) usleep(10000);
  usleep(100000);
  ignition::msgs::JointCmd command;
  command.set_name(model + "::" + joint);
  auto loop = command.mutable_position();
  loop->mutable_p_gain_optional()->set_data(p);
  loop->mutable_i_gain_optional()->set_data(0);
  loop->mutable_d_gain_optional()->set_data(d);
  loop->mutable_target_optional()->set_data(target);
  loop->mutable_limit_optional()->set_data(maxEffort);
  publisher.Publish(command);
}

int main() {
  if (!transport::init("", 0, 120)) return 1;
  transport::run();
  transport::NodePtr node(new transport::Node());
  node->Init("default");
  std::vector<transport::SubscriberPtr> subscribers{node->Subscribe("~/world_stats", onStatistics)};
  std::vector<transport::PublisherPtr> publishers;
  auto control = node->Advertise<msgs::WorldControl>("~/world_control");
  control->WaitForConnection();
  auto step = [&](int steps) {
    msgs::WorldControl request;
    request.set_pause(true);
    request.set_multi_step(steps);
    control->Publish(request, true);
  };

  std::string word, name;
  double amount, turnRate;
  while (std::cin >> word) {
    if (word == "step") {
      std::cin >> amount;
      step(amount);
    } else if (word == "lock") {
      std::cin >> amount;
      auto subscriber = node->Subscribe("~/pose/local/info", onPoses);
      say(timeSingleSteps(amount, milliseconds, step));
    } else if (word == "sub") {
      std::cin >> name;
      subscribers.push_back(node->Subscribe(name, &Counter::onMessage, newCounter()));
    } else if (word == "drive") {
      std::cin >> name >> amount >> turnRate;
      auto publisher = publishers.emplace_back(node->Advertise<msgs::Pose>("~/" + name + "/vel_cmd"));
      publisher->WaitForConnection();
      publisher->Publish(msgs::Convert(ignition::math::Pose3d(amount, 0, 0, 0, 0, turnRate)), true);
    } else if (word == "joint") {
      commandJoint();
    } else if (word == "poses") {
      msgs::Scene scene;
      scene.ParseFromString(transport::request("default", "scene_info")->serialized_data());
      for (auto &model : scene.model()) {
        sayPosition(model);
        for (auto &link : model.link()) sayPosition(link);
      }
    }
    say("OK");
  }
  _exit(0);
}
