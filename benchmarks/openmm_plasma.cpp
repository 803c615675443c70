// A real GPU code to record: OpenMM moves 1,728 charged particles, with particle-mesh Ewald.
// Usage: openmm_plasma PLATFORM STEPS

#include <OpenMM.h>

#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr int per_side = 12;
constexpr double spacing = 0.35;  // nm

std::vector<OpenMM::Vec3> fill_box(OpenMM::System& system) {
  constexpr double side = per_side * spacing;
  system.setDefaultPeriodicBoxVectors({side, 0, 0}, {0, side, 0}, {0, 0, side});
  auto* force = new OpenMM::NonbondedForce;  // the system owns it
  system.addForce(force);
  force->setNonbondedMethod(OpenMM::NonbondedForce::PME);
  force->setCutoffDistance(1.0);

  std::vector<OpenMM::Vec3> positions;
  for (int x = 0; x < per_side; ++x) {
    for (int y = 0; y < per_side; ++y) {
      for (int z = 0; z < per_side; ++z) {
        system.addParticle(39.9);
        force->addParticle((x + y + z) % 2 == 0 ? 0.3 : -0.3, 0.3, 0.5);
        positions.emplace_back(x * spacing, y * spacing, z * spacing);
      }
    }
  }
  return positions;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv, argv + argc);
  if (arguments.size() != 3) throw std::invalid_argument("usage: openmm_plasma CPU|OpenCL STEPS");
  OpenMM::Platform::loadPluginsFromDirectory(OPENMM_PLUGINS);
  OpenMM::System system;
  const std::vector<OpenMM::Vec3> positions = fill_box(system);
  OpenMM::VerletIntegrator integrator{0.002};
  OpenMM::Context context{system, integrator, OpenMM::Platform::getPlatformByName(arguments[1])};
  context.setPositions(positions);
  context.setVelocitiesToTemperature(300, 1);
  integrator.step(std::stoi(arguments[2]));
  std::printf("%.1f kJ/mol\n", context.getState(OpenMM::State::Energy).getPotentialEnergy());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
