import { CONDITIONS } from './preamble.ts';

/** The Prometheus operator's `Available` has a third value, `Degraded`, for when only some pods are ready. */
export const PROMETHEUS_SCRIPT = `${CONDITIONS}
local available, reconciled = condition("Available"), condition("Reconciled")
if spec.paused then
  -- A sync wave would wait on Suspended for good.
  if available.status ~= "False" then return health("Healthy", "Is paused, so changes to it are not applied") end
  return waiting("Is paused, and no pod is ready" .. detail(available), available.lastTransitionTime, deadline(DEADLINE), "See its StatefulSet.")
end
if available.status == nil and reconciled.status == nil then
  if not hasLasted(metadata.creationTimestamp, GRACE) then return health("Progressing", "Has no status yet") end
  return health("Unknown", "Has no status: its operator is too old to write one, or is not running. See its StatefulSet."
    .. " To leave it out of the Application's health, annotate it with argocd.argoproj.io/ignore-healthcheck: 'true'.")
end

local observed = reconciled.observedGeneration or available.observedGeneration
if observed and metadata.generation and observed < metadata.generation then
  local since = metadata.managedFields and editedAt()
  return waiting("Its operator has not yet acted on generation " .. metadata.generation, since, deadline(DEADLINE), "Check that it runs.")
end
if reconciled.status == "False" then
  return waiting("Cannot be reconciled" .. detail(reconciled), later(editedAt(), reconciled.lastTransitionTime), STRUGGLE)
end
if available.status == "True" then return health("Healthy", "Is available") end
if spec.replicas == 0 then return health("Healthy", "Is scaled to zero") end
local since = later(editedAt(), available.lastTransitionTime)
return waiting("Its pods are not all ready" .. detail(available), since, deadline(DEADLINE), "See its StatefulSet.")
`;

/** An Ansible operator. Older ones have no `Successful` condition, only `Running` with that reason. */
export const KIALI_SCRIPT = `${CONDITIONS}
local running, failure = condition("Running"), condition("Failure")
if failure.status == "True" then return health("Degraded", "Its operator's last run failed" .. detail(failure)) end
if running.status == "True" and running.reason ~= "Successful" then
  -- Running stays True from one run to the next, so only managedFields show when a later run began.
  local since = not running.ansibleResult and later(editedAt(), running.lastTransitionTime) or nil
  for _, write in ipairs(metadata.managedFields or {}) do since = later(since, write.time) end
  return waiting("Its operator is still reconciling it", since, deadline(DEADLINE), "Read the operator's log.")
end
if running.status == "True" or condition("Successful").status == "True" then
  return health("Healthy", "Its operator's last run succeeded")
end
return waiting("Its operator has reported no result", editedAt(), deadline(DEADLINE), "Check that the operator runs.")
`;
