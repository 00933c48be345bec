#include "preview.h"

#include "common/i18n.h"

#define KEY "gpubox-preview"
#define PAUSE_MS 120
#define MOST_SCALE 16

enum { WIDTH = 440, HEIGHT = 280 };

typedef struct {
    GpuboxDrawable drawable;
    GpuboxRenderFunc render;
    void *data;
    GtkWidget *area, *toggle, *percent;
    GpuboxView view;
    GeglBuffer *original, *result;
    gboolean is_whole;
    GeglRectangle shown; /* the extent of what was drawn last */
    double grip[2];
    guint timer;
} Preview;

static void free_preview(void *data)
{
    Preview *preview = data;

    g_clear_object(&preview->original);
    g_clear_object(&preview->result);
    g_free(preview);
}

/* ---- Drawing ---- */

static guchar *fetch(GeglBuffer *buffer, const GeglRectangle *window, double scale,
                     const char *format_name)
{
    const Babl *format = babl_format(format_name);
    guchar *pixels =
        g_malloc_n((size_t)window->width * window->height, babl_format_get_bytes_per_pixel(format));

    gegl_buffer_get(buffer, window, scale, format, pixels, GEGL_AUTO_ROWSTRIDE, GEGL_ABYSS_CLAMP);
    return pixels;
}

/* NULL if nothing is selected. */
static guchar *fetch_selection(GpuboxDrawable drawable, GeglRectangle window, double scale)
{
    GpuboxDocument image = gimp_item_get_image(GPUBOX_AS_ITEM(drawable));
    g_autoptr(GeglBuffer) selection = NULL;
    int x = 0;
    int y = 0;

    if (gimp_selection_is_empty(image))
        return NULL;
    selection = gimp_drawable_get_buffer(GPUBOX_AS_DRAWABLE(gimp_image_get_selection(image)));
    gimp_drawable_get_offsets(drawable, &x, &y);
    window.x += (int)(x * scale);
    window.y += (int)(y * scale);
    return fetch(selection, &window, scale, "Y u8");
}

static void draw(Preview *preview, GeglBuffer *buffer)
{
    const GpuboxView *view = &preview->view;
    const GeglRectangle *extent = gegl_buffer_get_extent(buffer);
    GimpPreviewArea *area = GIMP_PREVIEW_AREA(preview->area);
    double scale = gpubox_view_get_scale(view, extent);
    GeglRectangle window = gpubox_view_get_window(view, extent);
    int x = (view->width - window.width) / 2, y = (view->height - window.height) / 2;
    g_autofree char *percent = g_strdup_printf("%.0f%%", 100 * scale);
    g_autofree guchar *pixels = fetch(buffer, &window, scale, "R'G'B'A u8");
    g_autofree guchar *selected =
        buffer != preview->original &&
                gegl_rectangle_equal(extent, gegl_buffer_get_extent(preview->original))
            ? fetch_selection(preview->drawable, window, scale)
            : NULL;

    gimp_preview_area_fill(area, 0, 0, view->width, view->height, 64, 64, 64);
    if (selected) {
        g_autofree guchar *before = fetch(preview->original, &window, scale, "R'G'B'A u8");

        gimp_preview_area_mask(area, x, y, window.width, window.height, GIMP_RGBA_IMAGE, before,
                               4 * window.width, pixels, 4 * window.width, selected, window.width);
    } else {
        gimp_preview_area_draw(area, x, y, window.width, window.height, GIMP_RGBA_IMAGE, pixels,
                               4 * window.width);
    }
    gtk_label_set_text(GTK_LABEL(preview->percent), percent);
    preview->shown = *extent;
}

/* The image can be closed while the dialog is open. */
static void redraw(Preview *preview)
{
    if (preview->view.width < 2 || !gimp_item_is_valid(GPUBOX_AS_ITEM(preview->drawable)))
        return;
    if (!preview->original)
        preview->original = gimp_drawable_get_buffer(preview->drawable);
    draw(preview, preview->result ? preview->result : preview->original);
}

static gboolean update(void *data)
{
    Preview *preview = data;

    preview->timer = 0;
    g_clear_object(&preview->result);
    g_clear_object(&preview->original);
    if (gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(preview->toggle)))
        preview->result = preview->render(preview->data, &preview->view, &preview->is_whole);
    redraw(preview);
    return G_SOURCE_REMOVE;
}

static void stop_timer(Preview *preview)
{
    g_clear_handle_id(&preview->timer, g_source_remove);
}

static void update_soon(Preview *preview)
{
    stop_timer(preview);
    preview->timer = g_timeout_add(PAUSE_MS, update, preview);
}

void gpubox_preview_invalidate(GtkWidget *widget)
{
    update_soon(g_object_get_data(G_OBJECT(widget), KEY));
}

/* ---- Zooming and panning ---- */

static void follow_view(Preview *preview)
{
    if (!preview->result || !preview->is_whole) {
        g_clear_object(&preview->result);
        update_soon(preview);
    }
    redraw(preview);
}

static void zoom(Preview *preview, double factor)
{
    if (preview->shown.width == 0)
        return;
    preview->view.scale =
        MIN(gpubox_view_get_scale(&preview->view, &preview->shown) * factor, MOST_SCALE);
    follow_view(preview);
}

static void zoom_in(Preview *preview)
{
    zoom(preview, G_SQRT2);
}

static void zoom_out(Preview *preview)
{
    zoom(preview, 1 / G_SQRT2);
}

static void zoom_to_fit(Preview *preview)
{
    preview->view.scale = 0;
    follow_view(preview);
}

static void zoom_to_pixels(Preview *preview)
{
    preview->view.scale = 1;
    follow_view(preview);
}

static gboolean on_scroll(Preview *preview, const GdkEventScroll *event)
{
    if (event->direction == GDK_SCROLL_UP)
        zoom_in(preview);
    else if (event->direction == GDK_SCROLL_DOWN)
        zoom_out(preview);
    return TRUE;
}

static gboolean on_press(Preview *preview, const GdkEventButton *event)
{
    preview->grip[0] = event->x;
    preview->grip[1] = event->y;
    return TRUE;
}

static gboolean on_drag(Preview *preview, const GdkEventMotion *event)
{
    if (preview->shown.width > 0)
        gpubox_view_move(&preview->view, &preview->shown, preview->grip[0] - event->x,
                         preview->grip[1] - event->y);
    preview->grip[0] = event->x;
    preview->grip[1] = event->y;
    follow_view(preview);
    return TRUE;
}

static void on_resize(Preview *preview, const GtkAllocation *allocation)
{
    if (allocation->width == preview->view.width && allocation->height == preview->view.height)
        return;
    preview->view.width = allocation->width;
    preview->view.height = allocation->height;
    follow_view(preview);
}

/* ---- Building ---- */

static GtkWidget *make_area(Preview *preview)
{
    GtkWidget *events = gtk_event_box_new();

    preview->area = gimp_preview_area_new();
    gtk_widget_set_size_request(preview->area, WIDTH, HEIGHT);
    gtk_container_add(GTK_CONTAINER(events), preview->area);
    gtk_widget_add_events(events, GDK_BUTTON_PRESS_MASK | GDK_BUTTON_MOTION_MASK | GDK_SCROLL_MASK);
    g_signal_connect_swapped(events, "scroll-event", G_CALLBACK(on_scroll), preview);
    g_signal_connect_swapped(events, "button-press-event", G_CALLBACK(on_press), preview);
    g_signal_connect_swapped(events, "motion-notify-event", G_CALLBACK(on_drag), preview);
    g_signal_connect_data(preview->area, "size-allocate", G_CALLBACK(on_resize), preview, NULL,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    return events;
}

static GtkWidget *make_bar(Preview *preview, gboolean is_on)
{
    static const struct {
        const char *icon, *tip;
        void (*act)(Preview *preview);
    } buttons[] = {
        {"zoom-in", N_("Zoom in"), zoom_in},
        {"zoom-out", N_("Zoom out"), zoom_out},
        {"zoom-original", N_("Full size"), zoom_to_pixels},
        {"zoom-fit-best", N_("Whole picture"), zoom_to_fit},
    };
    GtkWidget *bar = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 2);

    preview->toggle = gtk_check_button_new_with_mnemonic(_("_Preview"));
    gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(preview->toggle), is_on);
    g_signal_connect_swapped(preview->toggle, "toggled", G_CALLBACK(update_soon), preview);
    gtk_box_pack_start(GTK_BOX(bar), preview->toggle, FALSE, FALSE, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(buttons); i++) {
        GtkWidget *button = gtk_button_new();

        gtk_container_add(GTK_CONTAINER(button),
                          gtk_image_new_from_icon_name(buttons[i].icon, GTK_ICON_SIZE_MENU));
        gtk_button_set_relief(GTK_BUTTON(button), GTK_RELIEF_NONE);
        gtk_widget_set_tooltip_text(button, _(buttons[i].tip));
        g_signal_connect_swapped(button, "clicked", G_CALLBACK(buttons[i].act), preview);
        gtk_box_pack_end(GTK_BOX(bar), button, FALSE, FALSE, 0);
    }
    preview->percent = gtk_label_new(NULL);
    gtk_box_pack_end(GTK_BOX(bar), preview->percent, FALSE, FALSE, 4);
    return bar;
}

GtkWidget *gpubox_preview_new(GpuboxDrawable drawable, gboolean fits, gboolean is_on,
                              GpuboxRenderFunc render, void *data)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 2);
    Preview *preview = g_new(Preview, 1);

    *preview = (Preview){drawable, render, data, .view = {1, 1, 0.5, 0.5, fits ? 0 : 1}};
    g_object_set_data_full(G_OBJECT(box), KEY, preview, free_preview);
    g_signal_connect_swapped(box, "destroy", G_CALLBACK(stop_timer), preview);
    gtk_box_pack_start(GTK_BOX(box), make_area(preview), TRUE, TRUE, 0);
    gtk_box_pack_start(GTK_BOX(box), make_bar(preview, is_on), FALSE, FALSE, 0);
    return box;
}
