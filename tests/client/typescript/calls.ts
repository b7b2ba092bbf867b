// Calls to a live service through the types that openapi-typescript generates. They must pass `tsc --strict`.
import createClient from "openapi-fetch";
import type { components, paths } from "./isodop.js";

type Poly2d = components["schemas"]["Poly2d"];

// The generator types a binary body as a string.
const asFile = (bytes: BodyInit) => ({
  body: "",
  bodySerializer: () => bytes,
  headers: { "Content-Type": "application/octet-stream" },
});

export async function calls(baseUrl: string, annotation: BodyInit, dem: BodyInit) {
  const isodop = createClient<paths>({ baseUrl });
  const poly: Poly2d = { coeffs: [[1, 2], [3, 0.5]] };
  const request = { layers: [{ poly }], grid: { x: { count: 3 }, y: { values: [0, 1] } } };

  const json = await isodop.POST("/v1/poly2d/evaluate", { body: request });
  const npy = await isodop.POST("/v1/poly2d/evaluate.npy", { body: request, parseAs: "arrayBuffer" });
  const refused = await isodop.POST("/v1/poly2d/evaluate", { body: { ...request, stop_row: 9 } });

  const product = await isodop.POST("/v1/products/read", asFile(annotation));
  const raster = await isodop.POST("/v1/rasters", asFile(dem));
  if (!product.data || !raster.data) throw new Error((product.error ?? raster.error)?.detail);
  const ground = await isodop.POST("/v1/rdr2geo", {
    body: {
      scene: product.data.scenes[0].scene,
      terrain: { dem: raster.data.id, geoid: "none" },
      points: { x: [450], y: [300] },
      layers: ["lon", "lat", "height"],
    },
  });
  if (!ground.data) throw new Error(ground.error.detail);

  // @ts-expect-error: the types know the layers' names.
  const _: components["schemas"]["Rdr2GeoRequest"]["layers"] = ["longitude"];

  return {
    json: json.data?.layers.value,
    npy: npy.data && Array.from(new Float64Array(npy.data.slice(-6 * 8))),
    problem: refused.error,
    ground: ground.data.layers,
  };
}
