# From a checkout's root: docker build -f deploy/Dockerfile -t kube-verdict .
FROM node:22-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY scripts scripts
COPY examples examples
COPY integrations integrations
COPY schema schema
COPY src src
COPY tsconfig.json ./
RUN node scripts/build.js --no-types && npm prune --omit=dev --ignore-scripts

FROM node:22-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["node", "/app/dist/verdict.js"]
CMD ["serve", "--all-namespaces", "--address=0.0.0.0"]
