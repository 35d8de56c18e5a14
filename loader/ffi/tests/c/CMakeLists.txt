# The tests that only a C or C++ caller can run. loader/ffi/check builds them against an installed package.
cmake_minimum_required(VERSION 3.20)
project(checks C CXX)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)

find_package(bvhcook REQUIRED)
find_package(Threads REQUIRED)

add_executable(checks main.cpp float_modes.cpp frozen.cpp mistakes.cpp queries.cpp shapes.cpp surfaces.cpp worlds.cpp)
target_link_libraries(checks PRIVATE bvhcook::shared Threads::Threads)

add_executable(stack stack.c)
target_link_libraries(stack PRIVATE bvhcook::bvhcook)
