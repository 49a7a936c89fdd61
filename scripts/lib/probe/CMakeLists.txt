# Configures only if CMake can find the package named by -DPACKAGE.
cmake_minimum_required(VERSION 4.4)
project(probe LANGUAGES CXX)
find_package(${PACKAGE} REQUIRED NO_MODULE)
