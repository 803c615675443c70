#pragma once

#include <cstdint>

#include "modeling/model.hpp"

namespace hetscope::modeling {

/// Sets each model's shares, and marks those that will come to dominate.
void compare_shares(Models& models);

enum class Order : std::uint8_t { cost, growth };

/// Keeps each metric's models together, and puts the costliest or the fastest growing first.
void rank(Models& models, Order order);

}  // namespace hetscope::modeling
