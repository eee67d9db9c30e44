cmake_minimum_required(VERSION 3.20)
project(kinova_msgs)
include(../interfaces.cmake)
