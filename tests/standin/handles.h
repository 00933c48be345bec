/* Owns the objects behind one kind of handle, so that a stale handle is refused. */
#pragma once

#include <map>
#include <memory>

namespace standin
{

template <typename T>
class Handles
{
  public:
    /* Never destroyed, because callers' exit handlers may still use the driver. */
    static std::map<const T *, std::shared_ptr<T>> &all()
    {
        static auto *const objects = new std::map<const T *, std::shared_ptr<T>>();
        return *objects;
    }

    static T *create()
    {
        const auto object = std::make_shared<T>();
        all()[object.get()] = object;
        return object.get();
    }

    static std::shared_ptr<T> find(const T *handle)
    {
        const auto found = all().find(handle);
        return found == all().end() ? nullptr : found->second;
    }

    static bool destroy(const T *handle)
    {
        return all().erase(handle) != 0;
    }
};

} // namespace standin
