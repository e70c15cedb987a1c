cmake_minimum_required(VERSION 3.16)
project(server CXX)

find_package(ringlet 0.1 REQUIRED COMPONENTS gossip)
add_executable(server main.cpp)
target_link_libraries(server PRIVATE ringlet::ringlet ringlet::net ringlet::gossip)
