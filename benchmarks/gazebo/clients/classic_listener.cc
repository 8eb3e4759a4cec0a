// classic_listener PREFIX: echoes each topic of Gazebo Classic that begins so, for record_messages.py.
// It writes "OK" once it has subscribed, and then a line for each message: its topic, its type and its JSON.
#include <google/protobuf/util/json_util.h>

#include <deque>
#include <gazebo/msgs/MsgFactory.hh>
#include <gazebo/transport/transport.hh>
#include <iostream>
#include <mutex>

using namespace gazebo;

static std::mutex mutex;  // of the output

struct Echo {
  std::string topic, type;

  void onMessage(const std::string &data) {
    auto message = msgs::MsgFactory::NewMsg(type);
    if (!message || !message->ParsePartialFromString(data)) return;
    google::protobuf::util::JsonPrintOptions options;
    options.preserve_proto_field_names = true;
    std::string json;
    (void)google::protobuf::util::MessageToJsonString(*message, &json, options);
    std::lock_guard lock(mutex);
    std::cout << topic << " " << type << " " << json << std::endl;
  }
};

int main(int, char **argv) {
  if (!transport::init("", 0, 120)) return 1;
  transport::run();
  transport::NodePtr node(new transport::Node());
  node->Init("default");
  std::deque<Echo> echoes;
  std::vector<transport::SubscriberPtr> subscribers;
  for (auto &[type, topics] : transport::getAdvertisedTopics())
    for (auto &topic : topics)
      if (topic.rfind(argv[1], 0) == 0)
        subscribers.push_back(node->Subscribe(topic, &Echo::onMessage, &echoes.emplace_back(Echo{topic, type})));
  {
    std::lock_guard lock(mutex);
    std::cout << "OK" << std::endl;
  }
  pause();
}
