#include "runtime/devices/vulkan/Pipeline.h"

#include "runtime/devices/vulkan/FloatControls.h"
#include "runtime/devices/vulkan/Profiles.h"
#include "runtime/launch/Limits.h"
#include "runtime/support/Fail.h"

#include <cstring>

namespace tilec::runtime::vulkan {
namespace {

constexpr size_t wordBytes = sizeof(uint32_t);

/// Drivers trust their input, and crash on a module that lacks the entry point or is no module.
std::vector<uint32_t> readModule(std::string_view object, const std::string &symbol) {
  constexpr uint32_t magic = 0x07230203, opEntryPoint = 15;
  constexpr size_t headerWords = 5, wordsBeforeName = 3;
  if (object.size() % wordBytes != 0 || object.size() < headerWords * wordBytes ||
      std::memcmp(object.data(), &magic, wordBytes) != 0)
    fail("the object is not a SPIR-V module: compile it with --emit object");
  std::vector<uint32_t> words(object.size() / wordBytes);
  std::memcpy(words.data(), object.data(), object.size());

  for (size_t at = headerWords; at + wordsBeforeName < words.size() && words[at] >> 16 != 0;
       at += words[at] >> 16)
    if ((words[at] & 0xFFFF) == opEntryPoint &&
        object.substr((at + wordsBeforeName) * wordBytes).starts_with(symbol + '\0'))
      return words;
  fail("the object has no entry point '{}'", symbol);
}

} // namespace

Pipeline::Pipeline(Context &context, std::string_view object, const Kernel &kernel,
                   unsigned subgroupSize)
    : vk(context.vk), pushBytes((parameterBytes(kernel) + wordBytes - 1) / wordBytes * wordBytes) {
  std::vector<uint32_t> words = keepSubnormals(context.physical, readModule(object, kernel.symbol));
  VkShaderModule module = context.create(vk.vkCreateShaderModule, vk.vkDestroyShaderModule,
                                         {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                          .codeSize = words.size() * wordBytes,
                                          .pCode = words.data()},
                                         "load the object");
  VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, pushBytes};
  layout = context.create(vk.vkCreatePipelineLayout, vk.vkDestroyPipelineLayout,
                          {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                           .pushConstantRangeCount = pushBytes ? 1U : 0U,
                           .pPushConstantRanges = &range},
                          "lay out the parameters");
  // A module that leaves its block to the caller reads these, and any other ignores them.
  constexpr std::array<VkSpecializationMapEntry, 3> axes{{{0, 0, 4}, {1, 4, 4}, {2, 8, 4}}};
  VkSpecializationInfo block{axes.size(), axes.data(), sizeof kernel.block, kernel.block.data()};
  VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module,
                .pName = kernel.symbol.c_str(),
                .pSpecializationInfo = &block},
      .layout = layout};
  PREFIX_tilec_vulkan_words size{};
  auto [x, y, z] = kernel.block;
  PREFIX_tilec_fix_subgroups(&info.stage, &size, subgroupSize, x, y, z);
  check(vk.vkCreateComputePipelines(context.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
        "compile the object for the device");
  context.own(pipeline, vk.vkDestroyPipeline);
}

void Pipeline::dispatch(VkCommandBuffer commands, const Launch &launch) const {
  std::string constants = launch.parameters;
  constants.resize(pushBytes);
  vk.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  if (pushBytes)
    vk.vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, pushBytes,
                          constants.data());
  vk.vkCmdDispatch(commands, launch.grid[0], launch.grid[1], launch.grid[2]);
}

} // namespace tilec::runtime::vulkan
