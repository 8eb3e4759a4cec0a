// classic_stepper WORLD: runs a world in Gazebo Classic, in this process, for record_classic.py.
// Gazebo writes to the same output, so each line of an answer starts with "@", and the last is "@done".
// It first answers "@step SECONDS", and then reads these lines:
//   step STEPS
//   poses                                answers "@models" or "@links", a name, and x y z qw qx qy qz in the world
//   velocity JOINT SPEED MAX_EFFORT      sets ODE's motor, as gazebo_ros_diff_drive turns a wheel
//   effort JOINT EFFORT                  applies it on every step
//   pose|twist TOPIC SPEED TURN_RATE     publishes a message of that type, as the stock drives take it
//   key TOPIC CODE                       presses a key, as the window does
//   text TOPIC WORD                      publishes a GzString
//   place TOPIC X Y Z QW QX QY QZ        publishes a Pose
//   enable SERVICE 0|1                   calls a service that takes a Boolean
//   lockstep                             from now on, contact and force sensors and topics keep up with every step
//   light NAME                           from now on, "poses" lists this light of the world among the links
//   listen TOPIC                         to Booleans. "poses" then answers "@heard", the topic and 0 or 1 for each.
// "poses" also answers "@lights" or "@glows", a name, and red, green and blue, for each light or visual that was set.
#include <ignition/msgs/boolean.pb.h>

#include <gazebo/gazebo.hh>
#include <gazebo/physics/physics.hh>
#include <gazebo/sensors/Sensor.hh>
#include <gazebo/sensors/SensorManager.hh>
#include <gazebo/sensors/SensorsIface.hh>
#include <gazebo/transport/transport.hh>
#include <ignition/transport/Node.hh>
#include <iostream>
#include <map>
#include <mutex>
#include <utility>

using namespace gazebo;

static std::mutex mutex;  // of the next two
static std::vector<std::string> heard;
static std::map<std::string, msgs::Color> colors;

static void onLight(ConstLightPtr &light) {
  std::lock_guard lock(mutex);
  colors["lights\t" + light->name()] = light->range() > 0 ? light->diffuse() : msgs::Color();
}

static void onVisual(ConstVisualPtr &visual) {
  std::lock_guard lock(mutex);
  if (visual->material().has_emissive()) colors["glows\t" + visual->name()] = visual->material().emissive();
}

static void sayHeard() {
  usleep(100000);  // another thread delivers it
  std::lock_guard lock(mutex);
  for (auto &line : std::exchange(heard, {})) printf("@heard\t%s\n", line.c_str());
  for (auto &[name, color] : colors) printf("@%s\t%g %g %g\n", name.c_str(), color.r(), color.g(), color.b());
}

// By themselves, sensors and topics run on other threads, which fall far behind a world that is not paced.
static void catchUp() {
  transport::TopicManager::Instance()->ProcessNodes();
  for (auto &sensor : sensors::SensorManager::Instance()->GetSensors())
    if (sensor->Type() == "contact" || sensor->Type() == "force_torque") sensor->Update(true);
  transport::TopicManager::Instance()->ProcessNodes();
}

static void sayPose(const char *kind, const physics::EntityPtr &entity,
                    const ignition::math::Quaterniond &by = {1, 0, 0, 0}) {
  const auto at = entity->WorldPose().Pos();
  const auto turn = entity->WorldPose().Rot() * by;
  printf("@%s\t%s\t%.9g %.9g %.9g %.9g %.9g %.9g %.9g\n", kind, entity->GetScopedName().c_str(), at.X(), at.Y(), at.Z(),
         turn.W(), turn.X(), turn.Y(), turn.Z());
}

static void sayPoses(const physics::ModelPtr &model) {
  // A steered actor has the pose of its skin, whose y is up and whose z is ahead. Its links are bones.
  if (auto actor = boost::dynamic_pointer_cast<physics::Actor>(model); actor && actor->CustomTrajectory())
    return sayPose("models", model, ignition::math::Quaterniond(IGN_PI_2, 0, IGN_PI_2).Inverse());
  sayPose("models", model);
  for (auto &link : model->GetLinks()) sayPose("links", link);
  for (auto &nested : model->NestedModels()) sayPoses(nested);
}

static void sayDone() {
  puts("\n@done");  // a message of Gazebo's leaves its colour at the start of the next line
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
  static std::map<std::string, transport::PublisherPtr> publishers;
  auto &publisher = publishers[topic];
  if (!publisher) publisher = node->Advertise<Message>(topic);
  if (!publisher->WaitForConnection(common::Time(2, 0))) std::cerr << "nobody hears " << topic << std::endl;
  publisher->Publish(message, true);
  for (int hop = 0; hop < 3; hop++) catchUp();  // a plugin may pass it on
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
  bool lockstep = false;
  auto ending = event::Events::ConnectWorldUpdateEnd([&] {
    if (lockstep) catchUp();
  });
  ignition::transport::Node otherNode;
  const auto lights = node->Subscribe("~/light/modify", onLight), visuals = node->Subscribe("~/visual", onVisual);
  sensors::run_once(true);  // plugins load only after the sensors have
  sensors::run_threads();
  world->SetPaused(true);
  world->Run();
  while (!world->Running()) usleep(1000);
  usleep(200000);
  printf("\n@step\t%.9g\n", world->Physics()->GetMaxStepSize());
  sayDone();

  std::string word, name;
  std::vector<std::string> followed;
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
      for (auto &light : followed) sayPose("links", world->LightByName(light));
      sayHeard();
    } else if (word == "light") {
      std::cin >> followed.emplace_back();
    } else if (word == "lockstep") {
      lockstep = true;
    } else if (word == "listen") {
      std::cin >> name;
      std::function keep = [name](const ignition::msgs::Boolean &told) {
        std::lock_guard lock(mutex);
        heard.push_back(name + "\t" + std::to_string(told.data()));
      };
      otherNode.Subscribe(name, keep);
    } else if (word == "enable") {
      std::cin >> name >> amount;
      ignition::msgs::Boolean request, reply;
      request.set_data(amount);
      bool accepted;
      if (!otherNode.Request(name, request, 2000, reply, accepted)) std::cerr << "nobody serves " << name << std::endl;
    } else if (word == "text") {
      msgs::GzString text;
      std::cin >> name >> *text.mutable_data();
      publish(node, name, text);
    } else if (word == "place") {
      double x, y, z, qw, qx, qy, qz;
      std::cin >> name >> x >> y >> z >> qw >> qx >> qy >> qz;
      publish(node, name, msgs::Convert(ignition::math::Pose3d(x, y, z, qw, qx, qy, qz)));
    } else if (word == "key") {
      std::cin >> name >> amount;
      publish(node, name, msgs::ConvertAny(static_cast<int>(amount)));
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
