#pragma once

// IWYU pragma: begin_exports
#include "warpkey/algorithms.hpp"
#include "warpkey/array.hpp"
#include "warpkey/by_key.hpp"
#include "warpkey/column.hpp"
#include "warpkey/context.hpp"
#include "warpkey/copy.hpp"
#include "warpkey/device.hpp"
#include "warpkey/distinct.hpp"
#include "warpkey/error.hpp"
#include "warpkey/group_by.hpp"
#include "warpkey/memory.hpp"
#include "warpkey/sort.hpp"
#include "warpkey/sort_table.hpp"
#include "warpkey/table.hpp"
#include "warpkey/take.hpp"
#include "warpkey/tuning.hpp"
#include "warpkey/type.hpp"
#include "warpkey/voxel.hpp"
// IWYU pragma: end_exports
