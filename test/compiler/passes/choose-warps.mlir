// RUN: tilec-opt %s --choose-warps --mlir-print-local-scope | FileCheck %s

module attributes {tile.target = "sm_90a"} {
  // CHECK: @small() {{.*}}<roles = [<warps = 1>]
  func.func @small() {
    %v = vector.step : vector<32xindex>
    return
  }

  // CHECK: @large() {{.*}}<roles = [<warps = 8>]
  func.func @large() {
    %v = vector.step : vector<8192xindex>
    return
  }

  // CHECK: @ordered() {{.*}}<roles = [<warps = 2>]
  func.func @ordered() attributes {tile.warps = 2} {
    %v = vector.step : vector<8192xindex>
    return
  }
}
