cmake_minimum_required(VERSION 3.20)
project(mico_launch NONE)

find_package(ament_cmake REQUIRED)
install(FILES graph.launch.py rviz.launch.py mico.rviz DESTINATION share/${PROJECT_NAME})
ament_package()
