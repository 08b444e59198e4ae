// RUN: tilec-opt %s --choose-warps | FileCheck %s

module attributes {tile.target = "sm_90a"} {
  // CHECK: @small() attributes {tile.warps = 1 :
  func.func @small() {
    %v = vector.step : vector<32xindex>
    return
  }

  // CHECK: @large() attributes {tile.warps = {{(4|8|16|32)}} :
  func.func @large() {
    %v = vector.step : vector<8192xindex>
    return
  }

  // CHECK: @ordered() attributes {tile.warps = 2 :
  func.func @ordered() attributes {tile.warps = 2} {
    %v = vector.step : vector<8192xindex>
    return
  }
}
