// Which marker the pointer means. The tooltip and the click both ask here, so they always agree.
import { Interaction, type InteractionItem, type InteractionModeFunction } from "chart.js";

declare module "chart.js" {
  interface InteractionModeMap {
    nearestMarker: InteractionModeFunction;
  }
}

/** The library's own modes also pick whiskers and rings, or every marker within reach. */
export const nearestMarker: InteractionModeFunction = (chart, event, options) => {
  const isOfPoint = ({ datasetIndex, index }: InteractionItem) => {
    const spot = chart.data.datasets[datasetIndex]?.data[index] as { pointId?: number };
    return spot.pointId !== undefined;
  };
  const distance = ({ element }: InteractionItem) =>
    Math.hypot(element.x - event.x!, element.y - event.y!);
  const withinReach = Interaction.modes.point(chart, event, options).filter(isOfPoint);
  withinReach.sort((a, b) => distance(a) - distance(b));
  return withinReach.slice(0, 1);
};
