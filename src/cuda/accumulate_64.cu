// One key width to a file, so that they compile in parallel.
#include "cuda/accumulate.cuh"

namespace warpkey::detail::cuda {
template void launch_accumulate<key_width::bits64>(const queue&, launch_shape, const accumulate_args&);
}
