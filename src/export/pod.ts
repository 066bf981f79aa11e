import { SECOND } from '../model/time.ts';
import { REPEATED_RESTARTS, SHORTEST_TRIAL, STABLE_RUN } from '../rules/built-in/pod/crashes.ts';
import { SERVICE_OWNERS, TASK_LABELS } from '../rules/built-in/pod/lifecycle.ts';
import { INJECTED } from '../rules/built-in/pod/task.ts';
import { CONDITIONS, luaSet } from './preamble.ts';

// The script cannot match patterns, so these spell out what the pod rule matches.
const TASK_OWNERS =
  'Job Workflow TaskRun PipelineRun Build BuildRun TFJob PyTorchJob MPIJob XGBoostJob PaddleJob JAXJob';
const RETRIED =
  'ErrImagePull ImagePullBackOff ImageInspectError RegistryUnavailable SignatureValidationFailed CreateContainerError';

export const POD_SCRIPT = `${CONDITIONS}
local SERVICE_OWNERS = ${luaSet(SERVICE_OWNERS)}
local TASK_OWNERS = ${luaSet(TASK_OWNERS.split(' '))}
local TASK_LABELS = ${luaSet(TASK_LABELS)}
local INJECTED = ${luaSet(INJECTED)}
local RETRIED = ${luaSet(RETRIED.split(' '))}
local STABLE_RUN, SHORTEST_TRIAL = ${STABLE_RUN / SECOND}, ${SHORTEST_TRIAL / SECOND}

local function ownedBy(kinds)
  for _, owner in ipairs(metadata.ownerReferences or {}) do
    if kinds[owner.kind] then return true end
  end
  return false
end

-- A pod is a task by its role, never by its restartPolicy.
local function isTask()
  local lifecycle = annotations["kube-verdict/lifecycle"]
  if lifecycle == "task" or lifecycle == "service" then return lifecycle == "task" end
  if ownedBy(SERVICE_OWNERS) then return false end
  if (annotations["argocd.argoproj.io/hook"] or "Skip") ~= "Skip" then return true end
  if (annotations["helm.sh/hook"] or "crd-install") ~= "crd-install" then return true end
  if annotations["argocd.argoproj.io/ignore-restart-policy"] == "true" then return false end
  for label in pairs(metadata.labels or {}) do
    if TASK_LABELS[label] then return true end
  end
  return ownedBy(TASK_OWNERS)
end

local containers = {}
local function gather(states, specs, isInit)
  for _, state in ipairs(states or {}) do
    local own = {}
    for _, candidate in ipairs(specs or {}) do
      if candidate.name == state.name then own = candidate end
    end
    local role = not isInit and "main" or own.restartPolicy == "Always" and "sidecar" or "init"
    table.insert(containers, {
      title = "Container " .. state.name, role = role, spec = own, status = state,
      state = state.state or {}, last = (state.lastState or {}).terminated, restarts = state.restartCount or 0,
    })
  end
end
gather(status.initContainerStatuses, spec.initContainers, true)
gather(status.containerStatuses, spec.containers, false)

local lastStep = later(metadata.creationTimestamp, status.startTime)
for _, name in ipairs({ "PodScheduled", "Initialized", "Ready" }) do
  lastStep = later(lastStep, condition(name).lastTransitionTime)
end
for _, c in ipairs(containers) do
  if c.restarts == 0 then lastStep = later(lastStep, (c.state.running or {}).startedAt) end
end

local function lengthOf(run)
  return run and run.startedAt and run.finishedAt and secondsOf(run.finishedAt) - secondsOf(run.startedAt) or 0
end

local function exitOf(c, run)
  return c.title .. " exited with code " .. (run.exitCode or 0) .. (run.reason and " (" .. run.reason .. ")" or "")
end

local function crashes(c)
  local ended, blocked = c.state.terminated, (c.state.waiting or {}).reason
  local policy = c.spec.restartPolicy or spec.restartPolicy or "Always"
  if policy == "Never" and c.spec.restartPolicyRules then policy = "OnFailure" end
  if ended and (ended.exitCode or 0) == 0 and (policy ~= "Always" or c.role == "init") then return nil end
  if ended and policy == "Never" then return health("Degraded", exitOf(c, ended)) end
  local run = ended or c.last
  if not run then return nil end
  local length = lengthOf(run)
  if c.state.running then
    -- It is in its loop until it passes a readiness probe, or outlives twice its last run.
    local trial = length < STABLE_RUN and 2 * length > SHORTEST_TRIAL and 2 * length or SHORTEST_TRIAL
    if c.spec.readinessProbe and c.status.ready or hasLasted(c.state.running.startedAt, trial) then return nil end
  elseif not ended and blocked ~= "CrashLoopBackOff" and blocked ~= "RunContainerError" then
    return nil
  end
  if c.restarts >= ${REPEATED_RESTARTS} and length < STABLE_RUN and lengthOf(c.last) < STABLE_RUN then
    return health("Degraded", exitOf(c, run) .. " and keeps crashing. Read its log with kubectl logs --previous.")
  end
  if c.state.running then return health("Progressing", exitOf(c, run) .. " and has to stay up now") end
  return waiting(exitOf(c, run), run.finishedAt or lastStep, STRUGGLE, "Read its log with kubectl logs --previous.")
end

local function cannotStart(c)
  local reason = (c.state.waiting or {}).reason
  if reason == nil then return nil end
  local message = c.title .. " cannot start (" .. reason .. ")" .. detail({ message = c.state.waiting.message })
  if reason == "InvalidImageName" then return health("Degraded", message) end
  if reason == "ErrImageNeverPull" then return waiting(message, lastStep, GRACE) end
  -- Degraded would fail a hook whose Secret is still being made.
  if reason == "CreateContainerConfigError" then return waiting(message, lastStep, isTask() and deadline(DEADLINE) or GRACE) end
  if RETRIED[reason] or reason == "RunContainerError" then return waiting(message, lastStep, STRUGGLE) end
  return nil
end

local function slow(message)
  -- A Deployment or a Job has a deadline of its own, which cannot be seen from here.
  local allowed = not ownedBy({ ReplicaSet = true, Job = true }) and DEADLINE or nil
  for _, c in ipairs(containers) do
    local probe = not c.status.started and c.spec.startupProbe
    local budget = probe and (probe.initialDelaySeconds or 0) + (probe.periodSeconds or 10) * (probe.failureThreshold or 3)
    if allowed and budget and budget > allowed then allowed = budget end
  end
  if allowed and (spec.activeDeadlineSeconds or 0) > allowed then allowed = spec.activeDeadlineSeconds end
  return waiting(message, lastStep, deadline(allowed), "See its events.")
end

local function runningTask()
  local ended, sidecar
  for _, c in ipairs(containers) do
    if c.role == "main" and c.state.terminated then ended = later(ended, c.state.terminated.finishedAt) end
    if c.role == "main" and c.state.running then
      if not INJECTED[c.status.name] then return waiting("Is a task, and still running", lastStep, deadline(nil)) end
      sidecar = c.status.name
    end
  end
  if not (ended and sidecar) then return health("Progressing", "Is a task, and still running") end
  return waiting("Its work has ended, but sidecar " .. sidecar .. " keeps it running", ended, GRACE)
end

local phase = status.phase or "Pending"
if phase == "Succeeded" then return health("Healthy", "Has finished successfully") end
if phase == "Failed" then
  for _, c in ipairs(containers) do
    local run = c.state.terminated
    if not status.reason and run and (run.exitCode or 0) ~= 0 then return health("Degraded", exitOf(c, run)) end
  end
  return health("Degraded", "Has failed" .. detail(status))
end
if phase ~= "Pending" and phase ~= "Running" then return health("Unknown", "Its phase is " .. phase) end

local trouble
for _, c in ipairs(containers) do
  local found = crashes(c) or cannotStart(c)
  if found and found.status == "Degraded" then return found end
  trouble = trouble or found
end
if trouble then return trouble end

if condition("PodScheduled").status == "False" then return slow("Has no node" .. detail(condition("PodScheduled"))) end
if phase == "Pending" then return slow("Its containers have not all started") end
if isTask() then return runningTask() end
if condition("Ready").status == "True" then return health("Healthy", "Is running and ready") end
return slow("Is not ready" .. detail(condition("Ready")))
`;
