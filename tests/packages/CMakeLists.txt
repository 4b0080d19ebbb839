# A user's project, which enables only C++.
cmake_minimum_required(VERSION 4.4)
project(user LANGUAGES CXX)

if(WARPKEY_SOURCE)
  add_subdirectory(${WARPKEY_SOURCE} warpkey)
else()
  find_package(warpkey 0.1 REQUIRED)
endif()

add_executable(totals group_by.cpp)
target_link_libraries(totals PRIVATE warpkey::warpkey)
