# Configures only if CMake can find the package named by -DPACKAGE.
cmake_minimum_required(VERSION 3.21...3.31)
project(probe LANGUAGES CXX)
find_package(${PACKAGE} REQUIRED NO_MODULE)
