// classic_stepper WORLD: runs a world in Gazebo Classic, in this process, for record_classic.py.
// Gazebo writes to the same output, so each line of an answer starts with "@", and the last is "@done".
// It first answers "@step SECONDS", and then reads these lines:
//   step STEPS
//   poses                                answers "@models" or "@links", a name, and x y z qw qx qy qz in the world
//   velocity JOINT SPEED MAX_EFFORT      sets ODE's motor, as gazebo_ros_diff_drive turns a wheel
//   effort JOINT EFFORT                  applies it on every step
//   pose|twist TOPIC SPEED TURN_RATE     publishes a message of that type, as the stock drives take it
#include <gazebo/gazebo.hh>
#include <gazebo/physics/physics.hh>
#include <gazebo/sensors/SensorsIface.hh>
#include <gazebo/transport/transport.hh>
#include <iostream>
#include <map>

using namespace gazebo;

static void sayPose(const char *kind, const physics::EntityPtr &entity) {
  const auto at = entity->WorldPose().Pos();
  const auto turn = entity->WorldPose().Rot();
  printf("@%s\t%s\t%.9g %.9g %.9g %.9g %.9g %.9g %.9g\n", kind, entity->GetScopedName().c_str(), at.X(), at.Y(), at.Z(),
         turn.W(), turn.X(), turn.Y(), turn.Z());
}

static void sayPoses(const physics::ModelPtr &model) {
  sayPose("models", model);
  for (auto &link : model->GetLinks()) sayPose("links", link);
  for (auto &nested : model->NestedModels()) sayPoses(nested);
}

static void sayDone() {
  puts("@done");
  fflush(stdout);
}

static physics::JointPtr findJoint(const physics::WorldPtr &world, const std::string &name) {
  for (auto &model : world->Models())
    for (auto &joint : model->GetJoints())
      if (joint->GetScopedName() == name) return joint;
  std::cerr << "there is no joint " << name << std::endl;
  _exit(2);
}

template <typename Message>
static void publish(const transport::NodePtr &node, const std::string &topic, const Message &message) {
  static std::vector<transport::PublisherPtr> publishers;
  auto publisher = publishers.emplace_back(node->Advertise<Message>(topic));
  if (!publisher->WaitForConnection(common::Time(2, 0))) std::cerr << "nobody hears " << topic << std::endl;
  publisher->Publish(message, true);
  usleep(300000);  // another thread delivers it
}

int main(int, char **argv) {
  common::Console::SetQuiet(false);
  setupServer();
  ignition::math::Rand::Seed(1);
  auto world = loadWorld(argv[1]);
  if (!world) _exit(1);
  world->Physics()->SetRealTimeUpdateRate(0);
  transport::NodePtr node(new transport::Node());
  node->Init(world->Name());
  std::map<physics::JointPtr, double> efforts;
  auto connection = event::Events::ConnectWorldUpdateBegin([&](const common::UpdateInfo &) {
    for (auto &[joint, effort] : efforts) joint->SetForce(0, effort);
  });
  sensors::run_once(true);  // plugins load only after the sensors have
  sensors::run_threads();
  world->SetPaused(true);
  world->Run();
  while (!world->Running()) usleep(1000);
  usleep(200000);
  printf("\n@step\t%.9g\n", world->Physics()->GetMaxStepSize());
  sayDone();

  std::string word, name;
  double amount, maxEffort, turnRate;
  while (std::cin >> word) {
    puts("");  // ends any line that Gazebo left open
    if (word == "step") {
      std::cin >> amount;
      const auto until = world->Iterations() + amount;
      world->Step(amount);
      while (world->Iterations() < until) usleep(500);
    } else if (word == "poses") {
      for (auto &model : world->Models()) sayPoses(model);
    } else if (word == "velocity") {
      std::cin >> name >> amount >> maxEffort;
      findJoint(world, name)->SetParam("fmax", 0, maxEffort);
      findJoint(world, name)->SetParam("vel", 0, amount);
    } else if (word == "effort") {
      std::cin >> name >> amount;
      efforts[findJoint(world, name)] = amount;
    } else if (word == "pose") {
      std::cin >> name >> amount >> turnRate;
      publish(node, name, msgs::Convert(ignition::math::Pose3d(amount, 0, 0, 0, 0, turnRate)));
    } else if (word == "twist") {
      std::cin >> name >> amount >> turnRate;
      msgs::Twist twist;
      msgs::Set(twist.mutable_linear(), {amount, 0, 0});
      msgs::Set(twist.mutable_angular(), {0, 0, turnRate});
      publish(node, name, twist);
    }
    sayDone();
  }
  _exit(0);
}
