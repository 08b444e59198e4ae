add_python_test(release.sources test_sources.py)
add_python_test(release.objects test_objects.py $<TARGET_FILE_DIR:hip-stand-in>)
set_property(TEST release.objects APPEND PROPERTY
  ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_append:${CMAKE_CURRENT_SOURCE_DIR}/../abi
)
