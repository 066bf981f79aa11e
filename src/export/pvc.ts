import { CONDITIONS, luaSet } from './preamble.ts';

/** Only its StorageClass says whether a PVC binds on first use, so that has to be told or shown by the PVC. */
export function pvcScript(firstConsumerClasses: readonly string[] | undefined): string {
  return `${CONDITIONS}
-- The StorageClasses with volumeBindingMode WaitForFirstConsumer, or nil if they are not known.
local FIRST_CONSUMER_CLASSES = ${firstConsumerClasses ? luaSet(firstConsumerClasses) : 'nil'}

local phase = status.phase or "Pending"
if phase == "Lost" then return health("Degraded", "Its PersistentVolume " .. (spec.volumeName or "") .. " is gone") end
if phase == "Bound" then
  for _, name in ipairs({ "ControllerResizeError", "NodeResizeError", "ModifyVolumeError" }) do
    local entry = condition(name)
    if entry.status == "True" then
      return waiting("Its volume cannot be changed as asked" .. detail(entry), entry.lastTransitionTime, STRUGGLE)
    end
  end
  local change = status.modifyVolumeStatus or {}
  if change.status == "Pending" then
    local message = "Waits to be moved to VolumeAttributesClass " .. (change.targetVolumeAttributesClassName or "")
    return waiting(message, editedAt(), deadline(DEADLINE), "Check that the class exists.")
  end
  local resizing = condition("Resizing")
  if resizing.status == "True" and condition("FileSystemResizePending").status ~= "True" then
    return waiting("Its volume is being resized", resizing.lastTransitionTime, deadline(DEADLINE), "See its events.")
  end
  return health("Healthy", "Is bound")
end
if phase ~= "Pending" then return health("Unknown", "Its phase is " .. phase) end

local function isMadeForPod()
  for _, owner in ipairs(metadata.ownerReferences or {}) do
    if owner.kind == "Pod" or owner.kind == "StatefulSet" then return true end
  end
  for _, write in ipairs(metadata.managedFields or {}) do
    local written = (write.fieldsV1 or {})["f:spec"] or {}
    if write.manager == "kube-controller-manager" and written["f:accessModes"] then return true end
  end
  return false
end

local class = annotations["volume.beta.kubernetes.io/storage-class"] or spec.storageClassName or ""
local provisioner = annotations["volume.kubernetes.io/storage-provisioner"]
  or annotations["volume.beta.kubernetes.io/storage-provisioner"]
local hasNode = annotations["volume.kubernetes.io/selected-node"] ~= nil
local subject = class == "" and "Waits for a volume, and has no StorageClass" or "Waits for a volume of StorageClass " .. class

if not (provisioner or hasNode or spec.volumeName or class == "" or isMadeForPod()) then
  if FIRST_CONSUMER_CLASSES == nil then
    return waiting(subject .. ", which may bind only when a pod uses it", editedAt(), deadline(nil), "Check that the class exists.")
  end
  if FIRST_CONSUMER_CLASSES[class] then return health("Healthy", "Binds when a pod first uses it") end
end

-- An old PVC may have got its first pod just now, and only managedFields show when.
local since = (not hasNode or metadata.managedFields) and editedAt() or nil
local advice = provisioner and "Check that the provisioner " .. provisioner .. " is running, and see the PVC's events."
  or "Check that the class exists or that a PersistentVolume matches, and see the PVC's events."
return waiting(subject, since, deadline(DEADLINE), advice)
`;
}
