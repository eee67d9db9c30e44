cmake_minimum_required(VERSION 3.20)
project(kinova_msgs_ros2)
include(../interfaces.cmake)
